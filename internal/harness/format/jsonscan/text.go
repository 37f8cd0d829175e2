package jsonscan

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Text is what stands between the quotes of a JSON string, escapes and all.
type Text []byte

// String returns a decoded copy, which is valid UTF-8.
func (t Text) String() string { return t.Head(len(t)) }

// Head is String for the characters that begin in the first n bytes.
func (t Text) Head(n int) string {
	n = min(n, len(t))
	for extra := 1; extra < utf8.UTFMax && n < len(t) && !utf8.RuneStart(t[n]); extra++ {
		n++
	}
	var out strings.Builder
	out.Grow(n)
	for i := 0; i < n; {
		plain := bytes.IndexByte(t[i:n], '\\')
		if plain < 0 {
			out.Write(t[i:n])
			break
		}
		out.Write(t[i : i+plain])
		r, size := unescape(t[i+plain:])
		out.WriteRune(r)
		i += plain + size
	}
	if utf8.ValidString(out.String()) {
		return out.String()
	}
	return string([]rune(out.String()))
}

// Shorten gives what cut makes of the whole text, and decodes little more than that takes. What cut has shortened must end in "…".
func (t Text) Shorten(cut func(string) string) string {
	for n := 208; ; n *= 4 {
		if short := cut(t.Head(n)); n >= len(t) || strings.HasSuffix(short, "…") {
			return short
		}
	}
}

// Is reports whether t is written as s, which needs no escapes.
func (t Text) Is(s string) bool { return string(t) == s }

// Reuse is String, but returns known in place of an equal copy.
func (t Text) Reuse(known string) string {
	if t.Is(known) && !strings.Contains(known, `\`) {
		return known
	}
	return t.String()
}

const hexEscapeSize = len(`\u0000`)

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unescape decodes the escape that t begins with. A backslash that begins none stands for itself.
func unescape(t Text) (r rune, size int) {
	if len(t) > 1 && shortEscapes[t[1]] != 0 {
		return rune(shortEscapes[t[1]]), 2
	}
	r, ok := hexEscape(t)
	if !ok {
		return '\\', 1
	}
	if !utf16.IsSurrogate(r) {
		return r, hexEscapeSize
	}
	low, _ := hexEscape(t[hexEscapeSize:])
	r = utf16.DecodeRune(r, low)
	if r == utf8.RuneError {
		return r, hexEscapeSize
	}
	return r, 2 * hexEscapeSize
}

func hexEscape(t Text) (rune, bool) {
	if len(t) < hexEscapeSize || !t[:2].Is(`\u`) {
		return 0, false
	}
	code, err := strconv.ParseUint(string(t[2:hexEscapeSize]), 16, 16)
	return rune(code), err == nil
}
