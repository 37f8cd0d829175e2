package text

import (
	"encoding/binary"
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
		"clean":     clean,
		"mark":      "\uFEFF" + clean,
		"CRLF":      windows,
		"CR":        strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16 LE": inUTF16("\uFEFF"+windows, binary.LittleEndian),
		"UTF-16 BE": inUTF16("\uFEFF"+clean, binary.BigEndian),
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
	for name, c := range map[string]struct{ saved, want string }{
		"Latin-1":             {"ok\r\ncaf\xE9\nok", "line 2 "},
		"Latin-1 with a mark": {"\uFEFFok\ncaf\xE9", "line 2 "},
		"binary":              {"ok\n\x00\x01", "line 2 "},
		"UTF-16 with no mark": {inUTF16("ok\n", binary.LittleEndian), "line 1 "},
	} {
		if _, err := Decode([]byte(c.saved)); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%s: got %v, want an error for %s", name, err, c.want)
		}
	}
}
