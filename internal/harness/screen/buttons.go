package screen

import (
	"slices"
	"strings"
)

// markedButtons finds the last row of buttons in which one has a cursor before it.
func markedButtons(lines Lines, cursor string) (Menu, bool) {
	hasCursor := Starting(cursor + " ")
	at := lines.Last(func(line string) bool { return strings.Contains(line, cursor+" ") })
	labels := fields(lines.At(at))
	chosen := slices.IndexFunc(labels, hasCursor)
	if chosen < 0 {
		return Menu{}, false
	}
	labels[chosen] = strings.TrimPrefix(labels[chosen], cursor+" ")
	menu := buttons(lines, at, labels)
	menu.Cursor = chosen
	// Some rows say that the keys of a list move along them.
	hint := menu.Hint()
	menu.sideways = !hint.Says("↓") || hint.Says("→")
	return menu, len(menu.Items) > 1
}

// FindButtons finds the row of buttons that starts in a column, with only a key hint beside and under it.
// Colours show its cursor. Without them it is taken to be on the first button, where it starts.
func FindButtons(lines Lines, column int, coloured string) (Menu, bool) {
	at := lines.Last(func(line string) bool { return line != "" && !startsWithKey(line) })
	if Indent(lines.At(at)) != column {
		return Menu{}, false
	}
	labels := fields(lines[at])
	var beside Lines
	if hintAt := slices.IndexFunc(labels, startsWithKey); hintAt >= 0 {
		labels, beside = labels[:hintAt], Lines{strings.Join(labels[hintAt:], "  ")}
	}
	menu := buttons(lines, at, labels)
	menu.Below = slices.Concat(beside, menu.Below)
	menu.Cursor = max(highlighted(labels, colouredRow(labels, coloured)), 0)
	return menu, len(menu.Items) > 1
}

func buttons(lines Lines, at int, labels []string) Menu {
	menu := Menu{Above: lines[:at], Below: lines[at+1:], sideways: true}
	for _, label := range labels {
		menu.Items = append(menu.Items, Item{Lines: Lines{label}})
	}
	return menu
}

// colouredRow returns the last line of a screen that has all of some labels, with its colours.
func colouredRow(labels []string, coloured string) string {
	for _, line := range slices.Backward(strings.Split(coloured, "\n")) {
		isMissing := func(label string) bool { return !strings.Contains(line, label) }
		if !slices.ContainsFunc(labels, isMissing) {
			return line
		}
	}
	return ""
}

// highlighted returns the index of the button that has a background of its own, which starts one space before it, or -1.
func highlighted(labels []string, coloured string) int {
	const escape = "\x1b["
	for i, label := range slices.Backward(labels) {
		at := strings.LastIndex(coloured, "m"+label+escape)
		if at < 0 {
			return -1
		}
		coloured = coloured[:at]
		codes := coloured[:max(strings.LastIndex(coloured, escape), 0)]
		if code, ok := strings.CutSuffix(codes, "m "); ok && isBackground(code[strings.LastIndex(code, escape)+1:]) {
			return i
		}
	}
	return -1
}

// isBackground knows codes such as "[48;5;215" and "[43".
func isBackground(code string) bool { return HasPrefix(code, "[4", "[10") }

// fields splits a line where it has two or more spaces in a row.
func fields(line string) (all []string) {
	for field := range strings.SplitSeq(line, "  ") {
		if trimmed := strings.TrimSpace(field); trimmed != "" {
			all = append(all, trimmed)
		}
	}
	return all
}
