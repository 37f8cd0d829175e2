package view

import (
	"covey/internal/model"
)

// NoRules is what stands in place of an empty list of rules.
const NoRules = `No rules. Add some under "rules" in covey.json, or in "covey web".`

// Rules lists rules as a table. shorten makes a path fit to show.
func Rules(rules []model.Rule, width int, shorten func(string) string) []string {
	rows := make([][]string, len(rules))
	for i, rule := range rules {
		decision, holdsFor, note := Green.Paint("allow"), "workers", Plain.Line(rule.Message)
		switch {
		case rule.Ignored:
			decision, note = Faint.Paint("allow"), Yellow.Paint("ignored: not trusted")
		case rule.Decision == model.PolicyDeny:
			decision = Red.Paint("deny")
		}
		if rule.Watched {
			holdsFor = "all runs"
		}
		rows[i] = []string{decision, string(rule.Tool), Bold.Line(rule.Match), holdsFor, Faint.Line(shorten(rule.Origin())), note}
	}
	return Table([]Column{
		{Title: "DECISION"},
		{Title: "TOOL"},
		{Title: "MATCH", MinWidth: 24},
		{Title: "FOR"},
		{Title: "SOURCE", MinWidth: 18},
		{MinWidth: 20},
	}, rows, width)
}

// WhyNoRule says what keeps the rules from deciding an ask, or nothing.
func WhyNoRule(ask model.Ask, width int) (lines []string) {
	if ask.Ruling == nil || ask.Ruling.Reason == "" {
		return nil
	}
	style := Faint
	if ask.Ruling.Finding == model.FindingUnsure {
		style = Yellow
	}
	for _, line := range Wrap("No rule decides this: "+ask.Ruling.Reason+".", width) {
		lines = append(lines, style.Paint(line))
	}
	return lines
}

// LikeOffer says, after a key or a word, what allowing the like of an ask would allow, or nothing.
func LikeOffer(ask model.Ask, key string, width int) []string {
	if len(ask.Like()) == 0 {
		return nil
	}
	lines := Wrap(key+" allow the like for this tree: "+model.NameRules(ask.Like()), width)
	if len(lines[0]) >= len(key) {
		lines[0] = Bold.Paint(key) + lines[0][len(key):]
	}
	return lines
}
