package text

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// EncodingError reports where a file stops being text that Decode can read.
type EncodingError struct {
	Line int
}

func (e *EncodingError) Error() string {
	return fmt.Sprintf("line %d is not UTF-8 or UTF-16 text", e.Line)
}

// Decode reads a file as editors and shells save it: UTF-8 or UTF-16, with or
// without a byte order mark, and with any line ending. It returns UTF-8 with
// plain line feeds. It does not guess at a legacy code page: that, like binary
// data, is an *EncodingError.
func Decode(data []byte) (string, error) {
	if order := utf16Order(data); order != nil {
		data = fromUTF16(data, order)
	}
	s := strings.TrimLeft(string(data), "\uFEFF")
	s = strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
	if isText(s) {
		return s, nil
	}
	number := 0
	for line := range strings.Lines(s) {
		number++
		if !isText(line) {
			break
		}
	}
	return "", &EncodingError{Line: number}
}

func isText(s string) bool { return utf8.ValidString(s) && !strings.Contains(s, "\x00") }

// utf16Order returns the byte order of UTF-16 data, or nil for any other.
// Without a mark, it relies on the first character being a Latin one.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}), data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}), data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	}
	return nil
}

// fromUTF16 converts to UTF-8. At a broken character it ends with a byte that
// is not UTF-8, so that the fault is found on its own line.
func fromUTF16(data []byte, order binary.ByteOrder) []byte {
	const notUTF8 = 0xFF
	out := make([]byte, 0, len(data))
	for len(data) >= 2 {
		r := rune(order.Uint16(data))
		size := 2
		if utf16.IsSurrogate(r) {
			if len(data) < 4 {
				break
			}
			r = utf16.DecodeRune(r, rune(order.Uint16(data[2:])))
			size = 4
			if r == utf8.RuneError {
				break
			}
		}
		out = utf8.AppendRune(out, r)
		data = data[size:]
	}
	if len(data) > 0 {
		out = append(out, notUTF8)
	}
	return out
}
