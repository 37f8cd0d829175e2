// Package lines reads another program's output line by line, in bounded memory.
// Unlike a bufio.Scanner, it can go on after a line that is too long.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
)

const bufferSize = 64 << 10

// ErrTooLong comes with the start of a line that exceeds the limit.
var ErrTooLong = errors.New("line too long")

// Reader reads the lines of a stream.
type Reader struct {
	stream *bufio.Reader
	limit  int
	// err is what ended the stream.
	err error
	// inLine says that the stream is in the middle of a line.
	inLine bool
}

// NewReader returns a reader of lines that have at most limit bytes, with their line feed.
func NewReader(stream io.Reader, limit int) *Reader {
	return &Reader{stream: bufio.NewReaderSize(stream, bufferSize), limit: limit}
}

// Next returns the next line, with its line feed if it has one. After the last
// line it returns the stream's error, such as io.EOF.
//
// It returns ErrTooLong without waiting for the line's end, and the call after
// that skips the rest of the line.
func (r *Reader) Next() ([]byte, error) {
	for r.inLine {
		r.readPart()
	}
	// The parts are joined once: a slice that grows by appending leaves several times its size as garbage.
	var parts [][]byte
	for size := 0; r.err == nil; {
		part := bytes.Clone(r.readPart())
		parts, size = append(parts, part), size+len(part)
		switch {
		case size > r.limit:
			return parts[0][:min(len(parts[0]), r.limit)], ErrTooLong
		case r.inLine || size == 0:
		case len(parts) == 1:
			return part, nil
		default:
			return slices.Concat(parts...), nil
		}
	}
	return nil, r.err
}

// readPart reads up to the end of the line or of the buffer.
func (r *Reader) readPart() []byte {
	part, err := r.stream.ReadSlice('\n')
	r.inLine = errors.Is(err, bufio.ErrBufferFull)
	if !r.inLine {
		r.err = err
	}
	return part
}
