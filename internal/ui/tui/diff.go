package tui

import (
	"context"
	"math"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/charmbracelet/x/ansi"

	"covey/internal/model"
	"covey/internal/ui/view"
)

// diff is the sheet of the work in a run's worktree, or in those of its workers.
type diff struct {
	dashboard *dashboard
	runID     string
	diffs     []model.Diff
	// body is the lines, wrapped to width.
	body  []string
	width int
}

func (d *dashboard) openDiff() tea.Cmd {
	id := d.targetRun().ID
	if id == "" {
		return nil
	}
	request := func(ctx context.Context) ([]model.Diff, error) { return d.options.Client.Diffs(ctx, id, true) }
	return load(d, request, func(diffs []model.Diff) {
		if d.targetRun().ID == id && d.sheet == nil { // or else the user has moved on
			d.sheet = &sheet{key: "d", content: &diff{dashboard: d, runID: id, diffs: diffs}}
		}
	})
}

func (s *diff) keyHints() []string { return s.dashboard.landKeyHints(s.dashboard.state.runs[s.runID]) }

func (s *diff) handleKey(d *dashboard, key string) tea.Cmd {
	d.handleLandKey(key, d.state.runs[s.runID])
	return nil
}

func (s *diff) lines(width int) []string {
	if width == s.width {
		return s.body
	}
	s.body, s.width = nil, width
	d := s.dashboard
	if batch := d.state.runs[s.runID]; batch.BestOf > 0 {
		s.body = append(d.comparison(batch, width), "")
	}
	for _, each := range s.diffs {
		run := d.run(each.RunID)
		if !run.Worktree.HasLanded() { // or else it differs in nothing from its target, and the last figures say more
			run.Worktree = &each.Worktree
		}
		s.body = append(s.body, d.title(run))
		s.body = append(s.body, workLines(run, width, sheetOutputLines)...)
		if each.Problem != "" {
			s.body = append(s.body, view.Red.Wrap("The worktree cannot be read: "+each.Problem, width)...)
		}
		for _, line := range view.FileChanges(each) {
			s.body = append(s.body, wrapCode(strings.ReplaceAll(line, "\t", "    "), width)...)
		}
		s.body = append(s.body, "")
	}
	return s.body
}

// wrapCode is like wrapStyled, but breaks at the width and keeps every space.
func wrapCode(line string, width int) []string {
	if view.Width(line) <= width {
		return []string{line}
	}
	return wrapStyled(ansi.Hardwrap(line, max(width, 2), true), math.MaxInt)
}
