// Package screen holds what the harnesses' readers of panes and command lines have in common.
//
// Any words may appear in a conversation, so a reader starts at the bottom of the screen and trusts only
// what the harness draws where a conversation cannot. A dialog is found by its structure: text, choices,
// a cursor and a key hint. Its wording only decides whether covey knows what the choices do.
// Nothing here does work when the program starts.
package screen

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Lines is a part of a screen. No line ends in a space.
type Lines []string

// Split returns a screen's lines, without colours or blank lines at the bottom.
func Split(screen string) Lines {
	if strings.Contains(screen, "\x1b") {
		screen = ansi.Strip(screen)
	}
	lines := Lines(strings.Split(strings.ReplaceAll(screen, "\u00a0", " "), "\n"))
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \r")
	}
	return lines.TrimEnd()
}

// Indent counts the spaces that start a line.
func Indent(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// AtMargin reports whether a line starts in the first column.
func AtMargin(line string) bool { return line != "" && line[0] != ' ' }

// Blank reports whether a line is empty.
func Blank(line string) bool { return line == "" }

// HasPrefix reports whether a line, after its indent, starts with one of the prefixes.
func HasPrefix(line string, prefixes ...string) bool {
	line = line[Indent(line):]
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) })
}

// Starting returns a test for lines that have one of the prefixes after their indent.
func Starting(prefixes ...string) func(string) bool {
	return func(line string) bool { return HasPrefix(line, prefixes...) }
}

// Spinning reports whether text starts with a frame of a braille spinner.
func Spinning(text string) bool { return text >= "\u2801" && text < "\u2900" }

// At returns a line, or nothing if there is no such line.
func (l Lines) At(i int) string {
	if i < 0 || i >= len(l) {
		return ""
	}
	return l[i]
}

// First returns the index of the first line that matches, or -1.
func (l Lines) First(matches func(string) bool) int { return slices.IndexFunc(l, matches) }

// Last returns the index of the last line that matches, or -1.
func (l Lines) Last(matches func(string) bool) int {
	for i, line := range slices.Backward(l) {
		if matches(line) {
			return i
		}
	}
	return -1
}

// Has reports whether a line, after its indent, starts with one of the prefixes.
func (l Lines) Has(prefixes ...string) bool { return l.First(Starting(prefixes...)) >= 0 }

// TrimEnd drops the blank lines at the bottom.
func (l Lines) TrimEnd() Lines { return l[:l.Last(func(line string) bool { return line != "" })+1] }

// Trim drops the blank lines at both ends.
func (l Lines) Trim() Lines {
	for len(l) > 0 && l[0] == "" {
		l = l[1:]
	}
	return l.TrimEnd()
}

// CutParagraph splits off the last run of lines that are not blank.
func (l Lines) CutParagraph() (above, paragraph Lines) {
	l = l.TrimEnd()
	start := l.Last(Blank) + 1
	return l[:start].TrimEnd(), l[start:]
}

// Paragraph returns the first run of lines that are not blank.
func (l Lines) Paragraph() Lines {
	l = l.Trim()
	if end := l.First(Blank); end >= 0 {
		return l[:end]
	}
	return l
}

// Sentence joins wrapped lines.
func (l Lines) Sentence() string { return strings.Join(strings.Fields(strings.Join(l, " ")), " ") }

// Text returns the lines without the indent that they share.
func (l Lines) Text() string {
	l = slices.Clone(l.Trim())
	shared := Indent(l.At(0))
	for _, line := range l {
		if line != "" {
			shared = min(shared, Indent(line))
		}
	}
	for i, line := range l {
		l[i] = line[min(shared, len(line)):]
	}
	return strings.Join(l, "\n")
}

// Without returns the lines with a gutter taken off those that have it.
func (l Lines) Without(gutter string) Lines {
	bare := slices.Clone(l)
	for i, line := range l {
		if rest, ok := strings.CutPrefix(line[Indent(line):], gutter); ok {
			bare[i] = rest
		}
	}
	return bare
}
