package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

// EstimateNote says what the tilde before a cost means.
const EstimateNote = `~ includes an estimate, from a related model's price; see "covey prices".`

// UsageSummary spells out a usage, and says what it guesses and what it leaves out.
func UsageSummary(u model.Usage) string {
	if u.IsUnknown() {
		return Yellow.Paint("unknown: the harness has reported none")
	}
	tokens := text.TokenCount(u)
	if u.CacheRead > 0 {
		tokens += Faint.Paint(" + " + text.Count(u.CacheRead) + " cache reads")
	}
	estimate := ""
	if u.EstimatedCalls > 0 {
		estimate = text.Plural(u.EstimatedCalls, "call") + ` estimated, see "covey prices"`
	}
	if u.UncostedCalls() > 0 && u.Spent() == 0 {
		return Join(tokens, text.Plural(u.Calls, "call"), Yellow.Paint(text.Cost(u)), Yellow.Paint(partialNote(u)))
	}
	return Join(tokens, text.Plural(u.Calls, "call"), Bold.Paint(text.Cost(u)), Faint.Paint(estimate), Yellow.Paint(caveats(u)))
}

// Calls counts a usage's model calls, or returns "" if that is unknown.
func Calls(u model.Usage) string {
	if u.IsUnknown() {
		return ""
	}
	return text.Plural(u.Calls, "call")
}

// caveats says why a usage is a lower bound, or returns "".
func caveats(u model.Usage) string {
	var all []string
	if u.UncostedCalls() > 0 {
		all = append(all, text.Plural(u.UncostedCalls(), "call")+" unpriced")
	}
	if u.PartialCalls > 0 {
		all = append(all, partialNote(u))
	}
	return strings.Join(all, "; ")
}

func partialNote(u model.Usage) string {
	if u.PartialCalls == 0 {
		return ""
	}
	return "lower bound: " + text.Plural(u.PartialCalls, "call") + " not reported in full"
}

// Footnotes explains the marks on a report's figures, in lines of a width.
func Footnotes(report model.UsageReport, width int) (lines []string) {
	add := func(style Style, note string) { lines = append(lines, style.Wrap(note, width)...) }
	if report.Total.EstimatedCalls > 0 {
		add(Faint, EstimateNote)
	}
	if missing := caveats(report.Total); missing != "" {
		add(Yellow, "The total leaves something out ("+missing+").")
	}
	if len(report.Unread) > 0 {
		add(Yellow, UnreadNote(report.Unread))
	}
	return lines
}

var lossDescriptions = map[model.Loss]string{
	model.LossDamaged:       "damaged entries",
	model.LossUnknownLayout: "a layout that covey does not know",
	model.LossUnreadable:    "data that covey cannot open",
}

// Unread says what is wrong with some history.
func Unread(u model.Unread) string {
	return fmt.Sprintf("%s's history has %s in %s", u.Harness, lossDescriptions[u.Loss], text.Plural(u.Sources, "source"))
}

// UnreadNote says why totals are a lower bound.
func UnreadNote(all []model.Unread) string {
	causes := make([]string, len(all))
	for i, u := range all {
		causes[i] = Unread(u)
	}
	return "Totals are a lower bound: " + strings.Join(causes, "; ") + `. Run "covey doctor".`
}

// Turns lays out a run's turns with what they cost, their subagents included.
func Turns(turns []model.TurnCost, now time.Time, width int) []string {
	rows := make([][]string, len(turns))
	subagentsColumn := Column{AlignRight: true} // without a title or a cell, it takes no room
	for i, turn := range turns {
		subagents := ""
		if n := len(turn.Subagents); n > 0 {
			subagentsColumn.Title = "SUBAGENTS"
			subagents = fmt.Sprintf("%d for %s", n, text.Cost(turn.TreeUsage.Sub(turn.Usage)))
		}
		rows[i] = []string{
			text.Cost(turn.TreeUsage), text.Count(turn.TreeUsage.Calls), subagents, clockTime(turn.Time, now),
			cmp.Or(Plain.Line(turn.Prompt), Faint.Paint("(before the first prompt)")),
		}
	}
	return Table([]Column{
		{Title: "COST", AlignRight: true},
		{Title: "CALLS", AlignRight: true},
		subagentsColumn,
		{Title: "TIME", Optional: true},
		{Title: "PROMPT", MinWidth: 20},
	}, rows, width)
}
