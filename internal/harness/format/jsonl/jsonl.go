// Package jsonl follows files that hold one JSON object per line, for the
// harnesses that keep their history so.
//
// It reads a file the same whatever its line ends, byte order marks, padding or
// Zstandard compression. It does not look inside a line that its Parser
// accepts, so bytes that are not UTF-8 are the Parser's to replace.
package jsonl

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"covey/internal/harness"
)

// A chunk is emitted once it covers this many bytes, or holds this many skips.
const (
	chunkBytes = 1 << 20
	chunkSkips = 1000
)

// ErrDamaged is the reason for skipping a line that is not a JSON object.
var ErrDamaged = errors.New("damaged line")

// Lossy marks the reason for skipping a whole record that may hold model calls.
func Lossy(reason error) error { return lossyError{reason} }

type lossyError struct{ error }

// Parser gathers the lines of one file. It is a pointer to a struct, and what
// encoding/json keeps of it is all that it remembers from one Read to the next.
type Parser interface {
	// Add takes a line that starts with { and ends with }, and its number. It
	// must keep no reference to the line's bytes. With an error, whose text is
	// the reason for a Skip, it must leave the parser as it was. The Skip is
	// lossy if the error is ErrDamaged, or comes from Lossy.
	Add(line []byte, number int) error

	// Flush moves what is new since the last Flush into a chunk, and adds no
	// session or link if nothing is. Every Read ends with it, even one that
	// found no new line, so a parser can report what it has learnt elsewhere.
	Flush(chunk *harness.Chunk)
}

// Read implements harness.Historian's Read for the file at path. newParser
// returns a parser that has seen nothing.
func Read(ctx context.Context, path string, from []byte, newParser func() Parser, emit func(harness.Chunk) error) error {
	file, err := open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	at, resumed := resume(file, from, newParser)
	c := chunker{file: file, position: at, emit: emit, chunk: harness.Chunk{Restarted: len(from) > 0 && !resumed}}
	if file.isReadTo(at) {
		return c.flush(at.Cursor, true)
	}
	lines, err := newScanner(file, at.Cursor)
	if err != nil {
		return err
	}
	defer lines.close()
	for {
		switch err := lines.scan(ctx, c.position.Parser.Add, c.skip); {
		case errors.Is(err, io.EOF):
			return c.flush(lines.cursor, true)
		case err != nil:
			return err
		case lines.cursor.Offset-c.position.Cursor.Offset >= chunkBytes || len(c.chunk.Skips) >= chunkSkips:
			if err := c.flush(lines.cursor, false); err != nil {
				return err
			}
		}
	}
}

// Lines gives add every line of the file at path, just as Read gives them to a
// Parser: an error from add costs only that line.
func Lines(ctx context.Context, path string, add func(line []byte, number int) error) error {
	file, err := open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines, err := newScanner(file, cursor{})
	if err != nil {
		return err
	}
	defer lines.close()
	for err == nil {
		err = lines.scan(ctx, add, func(error, int) {})
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// chunker cuts what one call of Read parses into chunks.
type chunker struct {
	file     *file
	position position // as last emitted, but for its Parser
	chunk    harness.Chunk
	emit     func(harness.Chunk) error
}

func (c *chunker) skip(reason error, number int) {
	_, lossy := errors.AsType[lossyError](reason)
	damaged := errors.Is(reason, ErrDamaged) || errors.Is(reason, errUndecodable) || errors.Is(reason, errTooLong)
	c.chunk.Skips = append(c.chunk.Skips, harness.Skip{Reason: reason.Error(), Where: strconv.Itoa(number), Lossy: lossy || damaged, Damaged: damaged})
}

// flush emits the chunk that ends at a cursor, unless nothing is new.
func (c *chunker) flush(to cursor, ended bool) error {
	c.position.Parser.Flush(&c.chunk)
	chunk := c.chunk
	c.chunk = harness.Chunk{}
	if to == c.position.Cursor && !chunk.Restarted && len(chunk.Sessions)+len(chunk.Links)+len(chunk.Skips) == 0 {
		return nil
	}
	c.position.Cursor, c.position.Ended, c.position.Stamp = to, ended, c.file.stamp
	c.position.Checksum = c.file.checksum(c.position)
	encoded, err := json.Marshal(c.position)
	if err != nil {
		return fmt.Errorf("keep the position in %s: %w", c.file.Name(), err)
	}
	chunk.Position = encoded
	return c.emit(chunk)
}
