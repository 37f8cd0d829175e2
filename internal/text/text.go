// Package text formats untrusted text and covey's figures for display.
package text

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Safe makes text harmless to a terminal. Line breaks and tabs stay; every
// other control character becomes a visible sign, so an escape sequence is
// shown and not obeyed.
func Safe(s string) string {
	return strings.Map(visible, strings.ReplaceAll(s, "\r\n", "\n"))
}

func visible(r rune) rune {
	const controlPictures = '␀'
	switch {
	case r == '\n' || r == '\t':
		return r
	case r < ' ':
		return controlPictures + r
	case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
		return unicode.ReplacementChar
	}
	return r
}

// Line folds text onto one line of at most limit characters, and marks a cut
// with an ellipsis. It reads no more of s than it needs.
func Line(s string, limit int) string {
	line := make([]byte, 0, 256) // on the stack: an index makes a line of every step
	length := 0
	gap := false
	for _, r := range s {
		if (r <= ' ' || r >= utf8.RuneSelf) && unicode.IsSpace(r) {
			gap = length > 0
			continue
		}
		if gap {
			line = append(line, ' ')
			length++
			gap = false
		}
		line = utf8.AppendRune(line, r)
		length++
		if length > limit {
			for ; length >= limit && len(line) > 0; length-- {
				_, size := utf8.DecodeLastRune(line)
				line = line[:len(line)-size]
			}
			return string(append(bytes.TrimRight(line, " "), "…"...))
		}
	}
	return string(line)
}

// LastLines returns at most count lines from the end of s, less the blank ones. Of one with more than limit characters it keeps the end.
func LastLines(s string, count, limit int) (lines []string) {
	for s = strings.TrimSpace(s); s != "" && len(lines) < count; {
		start := strings.LastIndexByte(s, '\n') + 1
		line := []rune(s[max(start, len(s)-(limit+1)*utf8.UTFMax):])
		if len(line) > limit {
			line = append([]rune("…"), line[len(line)-limit+1:]...)
		}
		lines = slices.Insert(lines, 0, string(line))
		s = strings.TrimRightFunc(s[:start], unicode.IsSpace)
	}
	return lines
}

// Head returns at most limit bytes from the start of s, and marks a cut with
// an ellipsis.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	end := max(limit-len("…"), 0)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + "…"
}

// Canonical returns one spelling for all names that look the same: an accent may be part of its letter, or follow it.
func Canonical(name string) string { return norm.NFC.String(name) }

// Or joins choices: a, b or c.
func Or[S ~string](choices []S) string {
	var list strings.Builder
	for i, choice := range choices {
		switch i {
		case 0:
		case len(choices) - 1:
			list.WriteString(" or ")
		default:
			list.WriteString(", ")
		}
		list.WriteString(string(choice))
	}
	return list.String()
}
