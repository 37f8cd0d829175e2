package jsonl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

var errTooLong = fmt.Errorf("line over %d MiB", MaxLine>>20)

type (
	addFunc  = func(line []byte, number int) error
	skipFunc = func(reason error, number int)
)

// scanner splits a file's text into lines.
type scanner struct {
	text   io.ReadCloser
	buffer buffer
	cursor cursor // of the buffer's first byte
}

func newScanner(f *file, from cursor) (*scanner, error) {
	text, err := f.text(from.Offset)
	if err != nil {
		return nil, err
	}
	return &scanner{text: text, buffer: newBuffer(), cursor: from}, nil
}

func (s *scanner) close() {
	s.text.Close()
	s.buffer.release()
}

// scan reads on until it has consumed something. At the end of the text it returns io.EOF.
func (s *scanner) scan(ctx context.Context, add addFunc, skip skipFunc) error {
	for start := s.cursor.Offset; s.cursor.Offset == start; {
		if err := ctx.Err(); err != nil {
			return err
		}
		room, err := s.buffer.reserve(ctx)
		if err != nil {
			return err
		}
		held := len(s.buffer.data)
		n, err := s.text.Read(room)
		s.buffer.data = s.buffer.data[:held+n]
		s.consume(s.splitLines(held, add, skip))
		if err != nil {
			return s.finish(err, add, skip)
		}
	}
	return nil
}

func (s *scanner) consume(n int) {
	s.cursor.Offset += int64(n)
	s.buffer.keep(len(s.buffer.data) - n)
}

// splitLines hands over the buffer's whole lines, and returns the bytes that it
// is done with. The bytes before from hold no line end.
func (s *scanner) splitLines(from int, add addFunc, skip skipFunc) (start int) {
	data, at := s.buffer.data, &s.cursor
	nextLF, nextCR := -1, -1
	for {
		if nextLF < from {
			nextLF = indexFrom(data, from, '\n')
		}
		if nextCR < from {
			nextCR = indexFrom(data, from, '\r')
		}
		end := min(nextLF, nextCR)
		if end-start > MaxLine && !at.Skipping {
			at.Skipping = true
			skip(errTooLong, at.Lines+1)
		}
		switch {
		case end == len(data) && at.Skipping:
			at.AfterCR = false
			return end
		case end == len(data):
			return start
		case at.AfterCR && data[start] == '\n': // the second half of a CRLF
		case at.Skipping:
			at.Lines++
		default:
			at.Lines++
			addLine(data[start:end], at.Lines, add, skip)
		}
		at.Skipping, at.AfterCR = false, end == nextCR
		start, from = end+1, end+1
	}
}

// indexFrom returns the index of the next c, or else len(data).
func indexFrom(data []byte, from int, c byte) int {
	if i := bytes.IndexByte(data[from:], c); i >= 0 {
		return from + i
	}
	return len(data)
}

// finish deals with the error that ended the text. Of a last line without a
// line end it takes what is whole: the rest may be still being written.
func (s *scanner) finish(err error, add addFunc, skip skipFunc) error {
	if _, fromDisk := errors.AsType[*fs.PathError](err); fromDisk {
		return err
	}
	if taken := addLeadingRecords(s.buffer.data, s.cursor.Lines+1, add, skip); taken > 0 {
		s.cursor.Offset += int64(taken)
		s.cursor.AfterCR = false
	}
	s.buffer.keep(0)
	if !errors.Is(err, io.EOF) {
		skip(errUndecodable, s.cursor.Lines+1)
	}
	return io.EOF
}
