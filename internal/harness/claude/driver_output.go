package claude

import (
	"bytes"
	"errors"
	"io"

	"covey/internal/harness"
	"covey/internal/harness/format/lines"
	"covey/internal/text"
)

// maxLine is far above the size of a model's reply, but not of a tool's result.
const maxLine = 8 << 20

// output reads a worker's records in bounded memory.
type output struct {
	lines *lines.Reader
	// stray is the start of the latest line that was not a record, such as a launcher's warning.
	stray string
}

func newOutput(r io.Reader) *output { return &output{lines: lines.NewReader(r, maxLine)} }

// next returns the next record. At the end its error is io.EOF.
//
// It drops a tool result that is too long. Any other such line is a fault,
// since the worker might wait for ever for an answer to it.
func (o *output) next() (record, error) {
	for {
		line, err := o.lines.Next()
		isTooLong := errors.Is(err, lines.ErrTooLong)
		switch {
		case isTooLong && bytes.HasPrefix(line, []byte(`{"type":"user"`)):
			continue
		case isTooLong:
			return record{}, harness.Faultf(harness.CauseTransient, "Claude Code printed a line of more than %d MiB, which covey cannot read", maxLine>>20)
		case err != nil:
			return record{}, err
		}
		var r record
		if decode(line, &r) == nil && r.Type != "" {
			return r, nil
		}
		if stray := bytes.TrimSpace(line); len(stray) > 0 {
			o.stray = text.Head(string(stray), harness.QuoteLength)
		}
	}
}
