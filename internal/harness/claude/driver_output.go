package claude

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"covey/internal/harness"
	"covey/internal/text"
)

// maxLine is far above the size of a model's reply, but not of a tool's result.
const maxLine = 8 << 20

// output reads a worker's records in bounded memory.
type output struct {
	lines *bufio.Reader
	line  []byte
	// stray is the start of the latest line that was not a record, such as a launcher's warning.
	stray string
}

func newOutput(r io.Reader) *output { return &output{lines: bufio.NewReaderSize(r, 64<<10)} }

// next returns the next record. At the end its error is io.EOF.
func (o *output) next() (record, error) {
	for {
		line, err := o.nextLine()
		var r record
		if decode(line, &r) == nil && r.Type != "" {
			return r, nil
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			o.stray = text.Head(string(line), harness.QuoteLength)
		}
		if err != nil {
			return record{}, err
		}
	}
}

// nextLine drops a tool result that is too long. Any other such line is a
// fault, since the worker might wait for ever for an answer to it.
func (o *output) nextLine() ([]byte, error) {
	o.line = o.line[:0]
	for dropping := false; ; {
		part, err := o.lines.ReadSlice('\n')
		if !dropping {
			o.line = append(o.line, part...)
		}
		if len(o.line) > maxLine {
			if !bytes.HasPrefix(o.line, []byte(`{"type":"user"`)) {
				return nil, harness.Faultf(harness.CauseTransient, "Claude Code printed a line of more than %d MiB, which covey cannot read", maxLine>>20)
			}
			o.line, dropping = o.line[:0], true
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return o.line, err
		}
	}
}
