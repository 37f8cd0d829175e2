package tui

import (
	"cmp"
	"strings"

	tea "charm.land/bubbletea/v2"

	"covey/internal/model"
	"covey/internal/ui/view"
)

// quotaRule is the line under the header. It holds each window's use, after a warning of the fullest.
func (d *dashboard) quotaRule() string {
	quotas, now := d.state.quotas, d.now()
	if quotas == nil || d.state.connection != connected {
		return horizontalRule(d.width)
	}
	dashes := func(count int) string { return view.Faint.Paint(strings.Repeat("─", max(count, 0))) }
	left := ""
	right := " " + view.Faint.Paint("quota ") + cmp.Or(view.QuotaSummary(quotas, now), view.Faint.Paint("unknown")) + " " + dashes(1)
	if warning := view.QuotaWarning(quotas, now); warning != "" {
		left = dashes(1) + " " + warning + " "
	}
	if left != "" && view.Width(left+right) > d.width {
		right = ""
	}
	return left + dashes(d.width-view.Width(left+right)) + right
}

// quota is the sheet of each window's use, reset and outlook.
type quota struct {
	withoutKeys
	dashboard *dashboard
}

// openQuota asks again, since the outlook changes with the time between readings too.
func (d *dashboard) openQuota() tea.Cmd {
	d.sheet = &sheet{key: "Q", content: quota{dashboard: d}}
	return load(d, d.options.Client.Quota, func(quotas []model.Quota) { d.state.quotas = quotas })
}

func (q quota) lines(width int) []string {
	d := q.dashboard
	lines := append([]string{view.Bold.Paint("Quota"), ""}, view.QuotaTable(d.state.quotas, d.state.hosts, d.now(), width)...)
	const sources = `A reading comes with a subscription's model calls: Codex's, and those of a Claude Code worker. ` +
		`For your own Claude Code sessions, "covey setup" offers to take the status line.`
	return append(append(lines, ""), view.Faint.Wrap(sources, width)...)
}
