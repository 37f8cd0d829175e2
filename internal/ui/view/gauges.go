package view

import (
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

// compactedMark follows the fill of a context that has been compacted.
const compactedMark = "↓"

// The percentages from which a share is high, and critical.
const highShare, criticalShare = 80, 95

// shareOf writes a percentage, in a colour once it is high.
func shareOf(percent float64) string {
	style := Plain
	if percent >= criticalShare {
		style = Red
	} else if percent >= highShare {
		style = Yellow
	}
	return style.Paint(text.Percent(percent))
}

func contextShare(c model.ContextFill) string {
	return shareOf(100 * float64(c.Used) / float64(c.Size))
}

// ContextCell is a context's fill for a row: 42%, or 61k if the window's size is unknown, and ↓ after a compaction.
func ContextCell(c model.ContextFill) string {
	var cell string
	if c.Used > 0 && c.Size > 0 {
		cell = contextShare(c)
	} else if c.Used > 0 {
		cell = text.Compact(c.Used)
	}
	if !c.CompactedAt.IsZero() {
		cell += Faint.Paint(compactedMark)
	}
	return cell
}

// Context spells out a context's fill, as far as it is known: 42% · 84k of 200k tokens · compacted 5m ago.
func Context(c model.ContextFill, now time.Time) string {
	var fill, compacted string
	if c.Used > 0 && c.Size > 0 {
		fill = Join(contextShare(c), text.Compact(c.Used)+" of "+text.Compact(c.Size)+" tokens")
	} else if c.Used > 0 {
		fill = text.Compact(c.Used) + " tokens"
	}
	if !c.CompactedAt.IsZero() {
		compacted = "compacted " + text.Age(now.Sub(c.CompactedAt)) + " ago"
	}
	return Join(fill, compacted)
}

// subscription names whose quota it is: claude, or claude@box for that of a host.
func subscription(q model.Quota) string {
	if q.Host == "" {
		return q.Harness
	}
	return q.Harness + "@" + q.Host
}

// QuotaSummary puts the windows whose use is known on one line: claude 5h 42% 7d 17% · codex 5h 3%. It is "" if there are none.
func QuotaSummary(quotas []model.Quota, now time.Time) string {
	var harnesses []string
	last := ""
	for _, q := range quotas {
		if !q.IsKnown(now) {
			continue
		}
		if name := subscription(q); name != last {
			harnesses, last = append(harnesses, Plain.Line(name)), name
		}
		harnesses[len(harnesses)-1] += " " + Faint.Line(text.Window(q.QuotaWindow)) + " " + shareOf(*q.UsedPercent)
	}
	return Join(harnesses...)
}

// QuotaWarning names the fullest window, if its use is high: ▲ claude 5h 85% until 17:00. From 95% it has two marks.
func QuotaWarning(quotas []model.Quota, now time.Time) string {
	var fullest *model.Quota
	for i, q := range quotas {
		if q.IsKnown(now) && *q.UsedPercent >= highShare && (fullest == nil || *q.UsedPercent > *fullest.UsedPercent) {
			fullest = &quotas[i]
		}
	}
	if fullest == nil {
		return ""
	}
	mark, style := "▲", Alert
	if *fullest.UsedPercent >= criticalShare {
		mark, style = "▲▲", Bold+";"+Reverse+";"+Red
	}
	use := mark + " " + subscription(*fullest) + " " + text.Window(fullest.QuotaWindow) + " " + text.Percent(*fullest.UsedPercent)
	return style.Line(use) + " until " + clock(*fullest.ResetsAt, now)
}

// StatusLine is for a harness's own status line: Opus · context 42% · 5h 61% until 17:00 · 7d 17%.
func StatusLine(modelName string, fill model.ContextFill, quota []model.QuotaReading, now time.Time) string {
	parts := []string{Plain.Line(modelName)}
	if fill.Used > 0 {
		parts = append(parts, "context "+ContextCell(fill))
	}
	for _, r := range quota {
		part := Plain.Line(text.Window(r.QuotaWindow)) + " " + shareOf(r.UsedPercent)
		if r.ResetsAt.Sub(now) < 24*time.Hour {
			part += " until " + clock(r.ResetsAt, now)
		}
		parts = append(parts, part)
	}
	return Join(parts...)
}

// QuotaTable shows each window's use, its reset, the age of its reading and its outlook.
func QuotaTable(quotas []model.Quota, hosts Hosts, now time.Time, width int) []string {
	const barWidth = 10
	hostColumn, host := HostColumn(quotas, func(q model.Quota) string { return hosts.Tag(q.Host) })
	rows := make([][]string, len(quotas))
	for i, q := range quotas {
		used, bar, resets, age := Faint.Paint("unknown"), "", "", ""
		if q.IsKnown(now) {
			used, resets = shareOf(*q.UsedPercent), upcoming(*q.ResetsAt, now)
			bar = Faint.Paint("▕") + Pad(Cyan.Paint(Bar(*q.UsedPercent/100, barWidth)), barWidth) + Faint.Paint("▏")
		}
		if q.SeenAt != nil {
			age = text.Age(now.Sub(*q.SeenAt)) + " ago"
		}
		rows[i] = []string{host(q), Plain.Line(q.Harness), Plain.Line(text.Window(q.QuotaWindow)), used, bar, resets, age, QuotaOutlook(q, now)}
	}
	return Table([]Column{
		hostColumn,
		{Title: "HARNESS"},
		{Title: "WINDOW"},
		{Title: "USED", AlignRight: true},
		{Optional: true},
		{Title: "RESETS"},
		{Title: "READ", AlignRight: true},
		{Title: "AT THIS RATE"},
	}, rows, width)
}

// QuotaOutlook says whether a window lasts until its reset, or why that is not known.
func QuotaOutlook(q model.Quota, now time.Time) string {
	switch {
	case q.SeenAt == nil:
		return Faint.Paint("no reading")
	case !q.IsKnown(now):
		return Faint.Paint("it has reset since")
	case *q.UsedPercent >= 100:
		return Red.Paint("used up")
	case q.LastsUntilReset:
		return "lasts until the reset"
	case q.RunsOutAt.IsZero():
		return Faint.Paint("too few readings")
	}
	return Yellow.Paint("runs out " + within(q.RunsOutAt, now))
}

// QuotaReached says of a window that is at the guard's max_quota when it has room again.
func QuotaReached(r model.QuotaReading, now time.Time) string {
	return Red.Line(r.Harness+" is at "+text.Percent(r.UsedPercent)+" of its "+text.Window(r.QuotaWindow)+" window") + " until " + upcoming(r.ResetsAt, now)
}

// upcoming writes a time to come: 17:00, in 2h 05m.
func upcoming(t, now time.Time) string { return clock(t, now) + Faint.Paint(", "+within(t, now)) }

// clock writes a time to come, with its day if that is not plain.
func clock(t, now time.Time) string {
	layout := "15:04"
	if t.Sub(now) >= 24*time.Hour {
		layout = "Jan 2 15:04"
	}
	return t.Local().Format(layout)
}

// within writes the time until t, to the minute at best.
func within(t, now time.Time) string {
	switch left := t.Sub(now); {
	case left < time.Minute:
		return "within a minute"
	case left < time.Hour:
		return "in " + text.Age(left)
	default:
		return "in " + text.Duration(left)
	}
}
