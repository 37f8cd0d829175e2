package view

import "covey/internal/model"

// Features lays out what works on each harness, with a column for each.
func Features(harnesses []model.HarnessFeatures, width int) []string {
	names := []string{
		"workers, time limit", "token and cost limits", "read-only", "depth", "system prompt",
		"history", "live status", "answers", "guard", "delegation", "agent files",
	}
	columns := []Column{{Title: "WHAT WORKS"}}
	rows := make([][]string, len(names))
	for i, name := range names {
		rows[i] = []string{name}
	}
	for _, h := range harnesses {
		columns = append(columns, Column{Title: h.Name, MinWidth: 3})
		for i, works := range []bool{
			h.Workers, h.TokenLimits, h.ReadOnly, h.Depth, h.Instructions,
			h.History, h.LiveStatus, h.Answers, h.Guard, h.Delegation, h.AgentFiles,
		} {
			cell := Faint.Paint("no")
			if works {
				cell = Green.Paint("yes")
			}
			rows[i] = append(rows[i], cell)
		}
	}
	return Table(columns, rows, width)
}
