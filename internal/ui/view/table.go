package view

import "strings"

const columnGap = "  "

// Column describes a column of a table.
type Column struct {
	Title      string
	AlignRight bool
	// MinWidth is the width down to which the column shrinks in a narrow terminal. Zero means that it does not.
	MinWidth int
	// Optional marks a column that is left out if the others do not fit at their MinWidth.
	Optional bool
}

// Table lays out rows of styled cells, under a header if any column has a
// title. Lines fit a width; zero sets no bound.
func Table(columns []Column, rows [][]string, width int) []string {
	header := make([]string, len(columns))
	for i, column := range columns {
		header[i] = Faint.Paint(column.Title)
	}
	if strings.Join(header, "") != "" {
		rows = append([][]string{header}, rows...)
	}
	widths := make([]int, len(columns))
	cellWidths := make([]int, 0, len(rows)*len(columns)) // measuring is most of a table's cost
	for _, row := range rows {
		for i, cell := range row {
			cellWidths = append(cellWidths, Width(cell))
			widths[i] = max(widths[i], cellWidths[len(cellWidths)-1])
		}
	}
	if width > 0 {
		fit(columns, widths, width)
	}

	lines := make([]string, len(rows))
	for n, row := range rows {
		var line strings.Builder
		lineWidth := -len(columnGap)
		for i, cell := range row {
			cellWidth := cellWidths[i]
			if widths[i] == 0 {
				continue
			}
			if cellWidth > widths[i] {
				cell = Cut(cell, widths[i])
				cellWidth = Width(cell)
			}
			padding := strings.Repeat(" ", max(widths[i]-cellWidth, 0))
			if columns[i].AlignRight {
				line.WriteString(padding + cell + columnGap)
			} else {
				line.WriteString(cell + padding + columnGap)
			}
			lineWidth += widths[i] + len(columnGap)
		}
		cellWidths = cellWidths[len(row):]
		lines[n] = strings.TrimRight(line.String(), " ")
		if lineWidth > width {
			lines[n] = Cut(lines[n], width)
		}
	}
	return lines
}

// fit narrows columns until they take at most a width. It drops optional columns,
// the last first, as far as it must, and then takes from the widest that can shrink.
func fit(columns []Column, widths []int, width int) {
	total := func(atMinWidth bool) (sum int) {
		for i, w := range widths {
			if atMinWidth && columns[i].MinWidth > 0 {
				w = min(w, columns[i].MinWidth)
			}
			if w > 0 {
				sum += w + len(columnGap)
			}
		}
		return sum - len(columnGap)
	}
	for i := len(columns) - 1; i >= 0 && total(true) > width; i-- {
		if columns[i].Optional {
			widths[i] = 0
		}
	}
	for i, column := range columns {
		if column.MinWidth > 0 {
			widths[i] = min(widths[i], width)
		}
	}
	for excess := total(false) - width; excess > 0; excess-- {
		widest, maxSlack := -1, 0
		for i, column := range columns {
			if slack := widths[i] - column.MinWidth; column.MinWidth > 0 && slack > maxSlack {
				widest, maxSlack = i, slack
			}
		}
		if widest < 0 {
			return
		}
		widths[widest]--
	}
}
