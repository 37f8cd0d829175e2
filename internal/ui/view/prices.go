package view

import (
	"fmt"
	"strconv"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

// ModelPrices lays out the models' rates, what was spent on them, and the rates' source, in lines of a width.
func ModelPrices(models []model.Price, width int) []string {
	var rows [][]string
	for _, m := range models {
		row := append([]string{Plain.Line(m.Model)}, rateCells(m)...)
		rows = append(rows, append(row, text.Cost(m.Usage), priceSource(m)))
	}
	table := Table([]Column{
		{Title: "MODEL", MinWidth: 22},
		{Title: "INPUT", AlignRight: true},
		{Title: "OUTPUT", AlignRight: true},
		{Title: "CACHE R", AlignRight: true, Optional: true},
		{Title: "CACHE W", AlignRight: true, Optional: true},
		{Title: "FOR 1H", AlignRight: true, Optional: true},
		{Title: "SPENT", AlignRight: true},
		{Title: "SOURCE", MinWidth: 28},
	}, rows, width)
	return append(table, Faint.Paint("Rates are dollars per million tokens, at standard speed."))
}

func rateCells(m model.Price) []string {
	cells := make([]string, 5)
	if r := m.Rates; r != nil {
		for i, rate := range []model.USD{r.Input, r.Output, r.CacheRead, r.CacheWrite, r.CacheWrite1h} {
			cells[i] = strconv.FormatFloat(rate.Float(), 'f', -1, 64)
			if m.Source == model.PriceEstimate {
				cells[i] = "~" + cells[i]
			}
		}
	}
	return cells
}

func priceSource(m model.Price) string {
	source := string(m.Source)
	style := Plain
	switch m.Source {
	case model.PriceHarness:
		return "the harness's own figure"
	case model.PriceUser:
		source = "your settings"
	case model.PriceEstimate:
		source, style = "estimated as "+m.EstimatedFrom, Yellow
	case model.PriceNone:
		style = Yellow
	}
	if m.ReportedCalls > 0 {
		source += "; the harness's figure for " + text.Plural(m.ReportedCalls, "call")
	}
	return style.Line(source)
}

// PriceTable names a table of prices, with its size and its age.
func PriceTable(table model.PriceTable) string {
	return fmt.Sprintf("%s table: %s, of %s", table.Source, text.Plural(table.Models, "model"), table.Date.Format(time.DateOnly))
}
