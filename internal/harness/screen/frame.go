package screen

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	panelBorder = "│"
	// A border that is shorter, or further left, is a table's or a gutter.
	minPanelHeight = 5
	minPanelColumn = 20
)

// WithoutPanel cuts off a panel at the right, whose border runs down from the top of the screen.
func (l Lines) WithoutPanel() Lines {
	height := l.First(func(line string) bool { return !strings.Contains(line, panelBorder) })
	if height < 0 {
		height = len(l)
	}
	if height < minPanelHeight {
		return l
	}
	borders, counts := make([][]border, height), map[int]int{}
	column := 0
	for i, line := range l[:height] {
		borders[i] = bordersOf(line)
		for _, b := range borders[i] {
			counts[b.column]++
			if counts[b.column] > counts[column] {
				column = b.column
			}
		}
	}
	if column < minPanelColumn || counts[column] <= height/2 {
		return l
	}
	// The nearest will do, since programs disagree on the width of some characters.
	distance := func(b border) int { return max(b.column-column, column-b.column) }
	cut := slices.Clone(l)
	for i, candidates := range borders {
		nearest := slices.MinFunc(candidates, func(a, b border) int { return distance(a) - distance(b) })
		cut[i] = strings.TrimRight(l[i][:nearest.offset], " ")
	}
	return cut.TrimEnd()
}

// border is the place of a vertical line, in bytes and on the screen.
type border struct{ offset, column int }

func bordersOf(line string) (all []border) {
	var next border
	for {
		before, _, found := strings.Cut(line[next.offset:], panelBorder)
		if !found {
			return all
		}
		here := border{next.offset + len(before), next.column + ansi.StringWidth(before)}
		all = append(all, here)
		next = border{here.offset + len(panelBorder), here.column + 1}
	}
}

// IsEdge reports whether a line borders the prompt or a dialog. A rule in a conversation is indented.
func IsEdge(line string) bool {
	return strings.HasPrefix(line, "───") || strings.HasPrefix(line, "▔▔▔")
}

// CutPrompt splits a screen whose last two edges frame the prompt, which starts with one of some marks.
func (l Lines) CutPrompt(marks ...string) (conversation, prompt, footer Lines, found bool) {
	bottom := l.Last(IsEdge)
	top := l[:max(bottom, 0)].Last(IsEdge)
	if top < 0 || l[:bottom].Last(AtMargin) != top+1 || !HasPrefix(l[top+1], marks...) {
		return nil, nil, nil, false
	}
	return l[:top], l[top+1 : bottom], l[bottom+1:], true
}
