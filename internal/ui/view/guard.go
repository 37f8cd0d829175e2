package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

// GuardLimits lists the limits that a guard sets, and what it does at one. It is "" for a guard without a limit.
func GuardLimits(g model.Guard) string {
	if !g.IsSet() {
		return ""
	}
	var parts []string
	add := func(set bool, part string) {
		if set {
			parts = append(parts, part)
		}
	}
	add(g.MaxTokens > 0, text.Compact(g.MaxTokens)+" tokens")
	add(g.MaxCost > 0, text.Dollars(g.MaxCost))
	add(g.MaxSubagents > 0, text.Plural(g.MaxSubagents, "subagent")+" in all")
	add(g.MaxLiveSubagents > 0, text.Plural(g.MaxLiveSubagents, "subagent")+" at once")
	add(g.MaxDepth > 0, text.Plural(g.MaxDepth, "level")+" of subagents")
	add(g.MaxRepeats > 0, text.Plural(g.MaxRepeats, "repeat")+" of a call")
	add(g.DailyCost > 0, text.Dollars(g.DailyCost)+" a day for all runs")
	add(g.MaxQuota > 0, fmt.Sprintf("%d%% of a quota", g.MaxQuota))
	return fmt.Sprintf("%ss at %s", g.Does(), strings.Join(parts, ", "))
}

// SessionGuard says how a session stands with its guard, what of it cannot be enforced, and its use of each limit.
func SessionGuard(s model.SessionGuard, now time.Time, width int) []string {
	if s.State == model.GuardOff {
		return Faint.Wrap(map[bool]string{true: "off, for this session alone", false: "none"}[s.IsOwn], width)
	}
	style, state := guardState(s)
	lines := style.Wrap(state, width)
	for _, gap := range s.Gaps {
		lines = append(lines, Yellow.Wrap("! "+gap, width)...)
	}
	lines = append(lines, guardGauges(s, width)...)
	return append(lines, Faint.Wrap(guardTerms(s, now), width)...)
}

func guardState(s model.SessionGuard) (Style, string) {
	switch {
	case s.State == model.GuardHolding:
		return Alert, "held until you answer: " + s.Reason
	case s.State == model.GuardOver:
		return Red, "at its " + s.Reason
	case len(s.Gaps) > 0:
		return Yellow, "not enforced in full"
	}
	return Green, "within its limits"
}

func guardTerms(s model.SessionGuard, now time.Time) string {
	if !s.Guard.IsSet() {
		return "only the limits of all runs hold for it"
	}
	whose := "from the settings"
	if s.IsOwn {
		whose = "set for this session"
	}
	return fmt.Sprintf("%s; %s; counts since %s", GuardLimits(s.Guard), whose, clockTime(s.Since, now))
}

func guardGauges(s model.SessionGuard, width int) (lines []string) {
	add := func(name string, used, limit int64, figures string) {
		if limit > 0 {
			lines = append(lines, Gauge(Pad(name, len("subagents")), float64(used)/float64(limit), figures, gaugeWidth(width)))
		}
	}
	addCount := func(name string, used, limit int) {
		add(name, int64(used), int64(limit), fmt.Sprint(used)+Faint.Paint(fmt.Sprint("/", limit)))
	}
	g := s.Guard
	add("tokens", s.Usage.Counted(), g.MaxTokens, Tokens(s.Usage, g.MaxTokens))
	add("cost", int64(s.Usage.Spent()), int64(g.MaxCost), text.Cost(s.Usage)+Faint.Paint("/"+text.Dollars(g.MaxCost)))
	addCount("subagents", s.Subagents, g.MaxSubagents)
	addCount("at once", s.LiveSubagents, g.MaxLiveSubagents)
	return lines
}

// gaugeWidth gives a gauge its full size where the width sets no bound.
func gaugeWidth(width int) int { return cmp.Or(width, 80) }

// DailyGuard shows what all runs have spent of the day's limit.
func DailyGuard(day model.DailyGuard, now time.Time, width int) string {
	used := cmp.Or(day.Usage, model.Usage{CostUSD: day.Spent}) // an older daemon gives only that
	figures := text.Cost(used) + Faint.Paint("/"+text.Dollars(day.Limit)+" since "+clockTime(day.Since, now))
	return Gauge("all runs ", day.Spent.Float()/day.Limit.Float(), figures, gaugeWidth(width))
}

// clockTime writes a time of day, and the date too unless it is today's.
func clockTime(t, now time.Time) string {
	if t.Before(model.StartOfDay(now)) {
		return t.Local().Format("Jan 2 15:04")
	}
	return t.Local().Format("15:04")
}
