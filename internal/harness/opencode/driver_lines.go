package opencode

import (
	"bufio"
	"errors"
	"io"
	"iter"
)

// maxLine is far above the size of a reply or a catalog. Only an attachment can be longer, and covey needs none.
const maxLine = 16 << 20

// wholeLines yields the lines of a stream in bounded memory. It leaves out one that is too long.
func wholeLines(stream io.Reader) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		reader := bufio.NewReaderSize(stream, 64<<10)
		var line []byte
		for size := 0; ; {
			part, err := reader.ReadSlice('\n')
			if size += len(part); size <= maxLine {
				line = append(line, part...)
			}
			if errors.Is(err, bufio.ErrBufferFull) {
				continue
			}
			if err != nil || size <= maxLine && !yield(line) {
				return
			}
			line, size = nil, 0
		}
	}
}
