package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"covey/internal/model"
	"covey/internal/ui/view"
)

// rules is the sheet of the rules that hold in the dashboard's directory.
type rules struct {
	withoutKeys
	model.RuleList
	home string
}

func (d *dashboard) openRules() tea.Cmd {
	return load(d, d.options.Client.Rules, func(list model.RuleList) {
		d.sheet = &sheet{key: "R", content: rules{RuleList: list, home: d.options.Env.Get("HOME")}}
	})
}

func (r rules) lines(width int) []string {
	lines := []string{view.Join(view.Bold.Paint("Rules"), view.Faint.Paint("A denial beats an allowance"))}
	if len(r.Rules) == 0 {
		return append(lines, view.Faint.Paint(view.NoRules))
	}
	return append(lines, view.Rules(r.Rules, width, r.shortPath)...)
}

func (r rules) shortPath(path string) string {
	if inHome, ok := strings.CutPrefix(path, r.home+"/"); ok && r.home != "" {
		return "~/" + inHome
	}
	return path
}
