// Package view draws the model as terminal text, for the CLI and the dashboard.
//
// Text from runs, steps and asks is untrusted: every function here makes
// it safe before it adds styles. Colours are the terminal's own, so they suit
// a dark and a light one, and nothing is shown by colour alone.
package view

import (
	"fmt"
	"math"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"

	"covey/internal/model"
	"covey/internal/text"
)

// Style is a way to show text, as SGR parameters.
type Style string

// The styles.
const (
	Plain   Style = ""
	Bold    Style = "1"
	Faint   Style = "2"
	Red     Style = "31"
	Green   Style = "32"
	Yellow  Style = "33"
	Magenta Style = "35"
	Cyan    Style = "36"
	Reverse Style = "7"
	Alert   Style = "1;33"
)

// Paint styles text that is safe already.
func (s Style) Paint(safe string) string {
	if s == Plain || safe == "" {
		return safe
	}
	return "\x1b[" + string(s) + "m" + safe + "\x1b[m"
}

// Line makes any text one safe line in the style.
func (s Style) Line(untrusted string) string {
	return s.Paint(text.Safe(text.Line(untrusted, math.MaxInt16)))
}

// Wrap is like the function Wrap, with each line in the style.
func (s Style) Wrap(untrusted string, width int) []string {
	lines := Wrap(untrusted, width)
	for i, line := range lines {
		lines[i] = s.Paint(line)
	}
	return lines
}

// Width returns the number of cells that styled text takes.
func Width(s string) int { return ansi.StringWidth(s) }

// Cut shortens styled text to a width. Zero sets no bound.
func Cut(s string, width int) string {
	if width == 0 {
		return s
	}
	return ansi.Truncate(s, width, "…")
}

// Pad fills styled text up to a width.
func Pad(s string, width int) string { return s + strings.Repeat(" ", max(width-Width(s), 0)) }

// Wrap makes any text safe, and breaks it into lines of a width. Zero sets no bound.
func Wrap(untrusted string, width int) []string {
	safe := strings.ReplaceAll(strings.TrimRight(text.Safe(untrusted), "\n"), "\t", "    ")
	return strings.Split(ansi.Wrap(safe, width, ""), "\n")
}

// Join puts a dot between the parts that are not empty.
func Join(parts ...string) string {
	var line string
	for _, part := range parts {
		if line != "" && part != "" {
			line += Faint.Paint(" · ")
		}
		line += part
	}
	return line
}

// Bar draws a share from 0 to 1 in at most width cells. Any share above zero shows.
func Bar(share float64, width int) string {
	if !(share > 0) {
		return ""
	}
	eighths := max(int(math.Round(min(share, 1)*float64(width*8))), 1)
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

// Gauge draws the share of a limit that is used, between its name and its figures, in a line of about a width.
func Gauge(name string, share float64, figures string, width int) string {
	style := Cyan
	if share >= 1 {
		style = Red
	} else if share >= 0.8 {
		style = Yellow
	}
	barWidth := min(max(width-Width(name)-20, 4), 24)
	return Faint.Paint(name+" ▕") + Pad(style.Paint(Bar(share, barWidth)), barWidth) + Faint.Paint("▏") + figures
}

// Warning shows a warning on one line.
func Warning(untrusted string) string { return Yellow.Paint("warning: ") + Plain.Line(untrusted) }

// Indexing shows how far the reading of history has come.
func Indexing(p model.IndexProgress) string {
	return progressBar("Reading history", p.Done, p.Total, humanize.Bytes(uint64(p.Total)))
}

func progressBar(doing string, done, total int64, whole string) string {
	const width = 20
	share := float64(done) / float64(max(total, 1))
	return fmt.Sprintf("%s ▕%s▏ %2.0f%% of %s", doing, Pad(Cyan.Paint(Bar(share, width)), width), 100*share, whole)
}
