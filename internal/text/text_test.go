package text

import (
	"flag"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// The property tests draw the same cases every time, short of -rapid.seed.
func init() { _ = flag.Set("rapid.seed", "1") }

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSafeShowsControlCharacters(t *testing.T) {
	equal(t, Safe("a\tb\r\nc 日本"), "a\tb\nc 日本")
	equal(t, Safe("\x1b[2Jgone\rback\a"), "␛[2Jgone␍back␇")
	equal(t, Safe("\u009b\x7f\u202e\x9b"), "\uFFFD\uFFFD\uFFFD\uFFFD")
}

func TestLineFoldsAndCuts(t *testing.T) {
	equal(t, Line("  one\n\ttwo  ", 7), "one two")
	equal(t, Line("one two three", 7), "one tw…")
	equal(t, Line("one two three", 5), "one…")
	equal(t, Line("日本語です", 3), "日本…")
	equal(t, Line(" \n", 3), "")
}

func TestHeadCutsBetweenCharacters(t *testing.T) {
	equal(t, Head("abcdef", 6), "abcdef")
	equal(t, Head("abcdefg", 6), "abc…")
	equal(t, Head("日本語です", 10), "日本…")
}

func TestAnyTextStaysWithinBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, limit := rapid.String().Draw(t, "s"), rapid.IntRange(3, 30).Draw(t, "limit")
		if line := Line(s, limit); utf8.RuneCountInString(line) > limit || strings.Contains(line, "\n") {
			t.Errorf("Line gives %q", line)
		}
		if head := Head(s, limit); len(head) > limit || !utf8.ValidString(head) {
			t.Errorf("Head gives %q", head)
		}
		obeyed := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		if safe := Safe(s); strings.ContainsFunc(safe, obeyed) {
			t.Errorf("Safe gives %q", safe)
		}
	})
}
