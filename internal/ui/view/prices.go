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
		{Title: "MODEL", Least: 22},
		{Title: "INPUT", Right: true},
		{Title: "OUTPUT", Right: true},
		{Title: "CACHE R", Right: true, Spare: true},
		{Title: "CACHE W", Right: true, Spare: true},
		{Title: "FOR 1H", Right: true, Spare: true},
		{Title: "SPENT", Right: true},
		{Title: "SOURCE", Least: 28},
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
	source, style := string(m.Source), Plain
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
