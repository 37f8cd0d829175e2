// Package lines reads another program's output line by line, in bounded memory.
// Unlike a bufio.Scanner, it can go on after a line that is too long.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sys/unix"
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
	if r.err != nil {
		return nil, r.err
	}
	line := r.readPart()
	if r.inLine && len(line) <= r.limit {
		// A long line gathers apart from the heap, where it would raise the collector's goal and linger as garbage.
		// Mapped memory costs only the pages that are touched, and goes back to the system at once.
		space, err := unix.Mmap(-1, 0, r.limit+bufferSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
		if err != nil {
			return nil, fmt.Errorf("make room for a long line: %w", err)
		}
		defer unix.Munmap(space) //nolint:errcheck // fails only for a region that is not mapped
		line = append(space[:0], line...)
		for r.inLine && len(line) <= r.limit {
			line = append(line, r.readPart()...)
		}
	}
	switch {
	case len(line) > r.limit:
		return bytes.Clone(line[:min(bufferSize, r.limit)]), ErrTooLong
	case len(line) == 0:
		return nil, r.err
	}
	return bytes.Clone(line), nil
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
