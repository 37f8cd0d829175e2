package view

import (
	"covey/internal/model"
	"covey/internal/text"
)

// Pace spells out a pace, less what is zero: 2.5M tok/min · 4 subagents.
func Pace(p model.Pace) string {
	var rate, subagents string
	if p.TokensPerMinute > 0 {
		rate = text.Compact(p.TokensPerMinute) + " tok/min"
	}
	if p.LiveSubagents > 0 {
		subagents = text.Plural(p.LiveSubagents, "subagent")
	}
	return Join(rate, subagents)
}
