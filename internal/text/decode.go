package text

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode reads a file as editors and shells save it: UTF-8, or UTF-16 with a
// byte order mark, and with any line ending. It returns UTF-8 with plain line
// feeds. For any other content, the error names the first line that is not text.
func Decode(data []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", err
	}
	content := strings.ReplaceAll(string(decoded), "\r\n", "\n")
	content = strings.ReplaceAll(content, "\r", "\n")
	number := 0
	for line := range strings.Lines(content) {
		number++
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return "", fmt.Errorf("line %d is not UTF-8 text", number)
		}
	}
	return content, nil
}
