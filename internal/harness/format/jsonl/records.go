package jsonl

import (
	"bytes"
	"encoding/json"
	"slices"
)

// padding may stand around a record. A crash can leave NUL bytes, joining files
// a byte order mark, and an editor a comma.
const padding = ", \t\x00\x1a\uFEFF"

// addLine gives add a line or, if the line is damaged, the whole records that are in it.
func addLine(line []byte, number int, add addFunc, skip skipFunc) {
	if !isBraced(line) {
		line = bytes.Trim(line, padding)
	}
	if len(line) == 0 {
		return
	}
	if isBraced(line) {
		err := add(line, number)
		if err == nil {
			return
		}
		if json.Valid(line) {
			skip(err, number)
			return
		}
	}
	rest := bytes.Trim(line[addLeadingRecords(line, number, add, skip):], padding)
	if len(rest) == 0 {
		return
	}
	skip(ErrDamaged, number)
	addLeadingRecords(lastRecord(rest), number, add, skip)
}

func isBraced(line []byte) bool { return len(line) > 1 && line[0] == '{' && line[len(line)-1] == '}' }

// addLeadingRecords gives add the whole records at the start of a line, and returns where they end.
func addLeadingRecords(line []byte, number int, add addFunc, skip skipFunc) (end int) {
	for {
		rest := bytes.TrimLeft(line[end:], padding)
		record := firstRecord(rest)
		if !json.Valid(record) {
			return end
		}
		if err := add(record, number); err != nil {
			skip(err, number)
		}
		end = len(line) - len(rest) + len(record)
	}
}

// firstRecord returns the balanced braces that a line starts with, or nil.
func firstRecord(line []byte) []byte {
	if !bytes.HasPrefix(line, []byte("{")) {
		return nil
	}
	var n nesting
	for i := range line {
		if n.closesAt(line, i) {
			return line[:i+1]
		}
	}
	return nil
}

// lastRecord returns the balanced braces that a cut line ends with, unless they
// seem to be a value within the record that was cut.
func lastRecord(line []byte) []byte {
	if !bytes.HasSuffix(line, []byte("}")) {
		return nil
	}
	var n nesting
	for i := range slices.Backward(line) {
		if !n.closesAt(line, i) {
			continue
		}
		before := bytes.TrimRight(line[:i], " ")
		for _, leadsToValue := range []string{`":`, `[`, `},`} {
			if bytes.HasSuffix(before, []byte(leadsToValue)) {
				return nil
			}
		}
		return line[i:]
	}
	return nil
}

// nesting follows the braces of JSON text, in either direction.
type nesting struct {
	depth    int
	inString bool
}

// closesAt takes the byte at i, and reports whether the braces are then balanced.
func (n *nesting) closesAt(text []byte, i int) bool {
	switch c := text[i]; {
	case c == '"':
		if backslashes := i - len(bytes.TrimRight(text[:i], `\`)); backslashes%2 == 0 {
			n.inString = !n.inString
		}
	case n.inString:
	case c == '{':
		n.depth++
	case c == '}':
		n.depth--
	}
	return n.depth == 0
}
