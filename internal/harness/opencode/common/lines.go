package common

import (
	"errors"
	"io"
	"iter"

	"covey/internal/harness/format/lines"
)

// maxLine is far above the size of a reply or a catalog. Only an attachment can be longer, and covey needs none.
const maxLine = 16 << 20

// ShortLines yields the lines of a stream, but for those over maxLine.
func ShortLines(stream io.Reader) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		reader := lines.NewReader(stream, maxLine)
		for {
			line, err := reader.Next()
			if errors.Is(err, lines.ErrTooLong) {
				continue
			}
			if err != nil || !yield(line) {
				return
			}
		}
	}
}
