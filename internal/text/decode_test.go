package text

import (
	"encoding/binary"
	"errors"
	"strings"
	"testing"
	"unicode/utf16"
)

func inUTF16(s string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestDecodeReadsFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "naïve 日本 🐦\n\nend\n"
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, saved := range map[string]string{
		"clean":               clean,
		"mark":                "\uFEFF" + clean,
		"CRLF":                windows,
		"CR":                  strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16 LE":           inUTF16("\uFEFF"+windows, binary.LittleEndian),
		"UTF-16 BE":           inUTF16("\uFEFF"+clean, binary.BigEndian),
		"UTF-16 LE, unmarked": inUTF16(clean, binary.LittleEndian),
		"UTF-16 BE, unmarked": inUTF16(clean, binary.BigEndian),
	} {
		if got, err := Decode([]byte(saved)); got != clean || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	for _, empty := range []string{"", "\uFEFF", "\xFF\xFE"} {
		if got, err := Decode([]byte(empty)); got != "" || err != nil {
			t.Errorf("%q: got %q, %v", empty, got, err)
		}
	}
}

func TestDecodeNamesTheLineThatIsNotText(t *testing.T) {
	firstLine := inUTF16("\uFEFFok\n", binary.LittleEndian)
	for name, saved := range map[string]string{
		"Latin-1":          "ok\r\ncaf\xE9\nok",
		"binary":           "ok\n\x00\x01",
		"half a unit":      firstLine + "a",
		"half a pair":      firstLine + "\x3D\xD8",
		"a pair of halves": firstLine + "\x3D\xD8a\x00",
	} {
		_, err := Decode([]byte(saved))
		if fault, ok := errors.AsType[*EncodingError](err); !ok || fault.Line != 2 {
			t.Errorf("%s: got %v, want a fault on line 2", name, err)
		}
	}
}
