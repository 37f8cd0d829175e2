package tui

import (
	"fmt"
	"strings"

	"charm.land/lipgloss/v2"

	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

const (
	// sheetOutputLines is how much of a command's output, or of a list of files, a whole screen shows.
	sheetOutputLines = 40
	// comparisonWidth is the width from which a best-of batch is a table.
	comparisonWidth = 76
)

// workMark says in a row what has become of a run's work: its landing, or else its check.
func workMark(run model.Run) string {
	switch landing := lastLanding(run); {
	case run.IsLanding():
		return view.Cyan.Paint("landing…")
	case landing == nil || landing.Status == model.LandNothing:
		return view.CheckMark(run.Check)
	case landing.Status == model.LandConflict:
		return view.Red.Paint("conflict")
	case landing.Status.Refused():
		return view.Red.Paint("refused")
	case landing.PullRequest != "":
		return view.Green.Paint("pushed")
	}
	return view.Green.Paint("landed")
}

// workLines shows a run's branch, its check and its last landing, with at most so many lines of any output.
func workLines(run model.Run, width, outputLines int) (lines []string) {
	if run.Worktree != nil {
		lines = append(lines, view.Worktree(run))
	}
	landing := lastLanding(run)
	if run.IsLanding() {
		landing = nil
	}
	if check := run.Check; check != nil {
		lines = append(lines, wrapStyled(view.Join(view.Check(check), view.Faint.Line(text.Head(check.Command, width))), width)...)
		if check.Failure != "" && landing == nil { // also while the worker mends it
			lines = append(lines, view.OutputTail(check.Output, outputLines, width)...)
		}
	}
	if landing != nil {
		lines = append(lines, outcomeLines(*landing, width, outputLines)...)
	}
	return lines
}

// outcomeLines shows how a landing has ended, with at most so many lines of its files and of its output.
func outcomeLines(landing model.Landing, width, limit int) []string {
	lines := wrapStyled(view.LandOutcome(landing), width)
	files := landing.Files
	if landing.Output != "" && limit < sheetOutputLines { // in little room, the output says more
		files = nil
	}
	for _, file := range files[:min(len(files), limit)] {
		lines = append(lines, "  "+view.Cyan.Line(file))
	}
	if more := len(files) - limit; more > 0 {
		lines = append(lines, view.Faint.Paint(fmt.Sprintf("  and %d more", more)))
	}
	return append(lines, view.OutputTail(landing.Output, limit, width)...)
}

// comparison shows the candidates of a best-of batch: as a table or, in a narrow panel, on two lines each.
func (d *dashboard) comparison(batch model.Run, width int) (lines []string) {
	var candidates []model.Run
	for _, run := range d.state.children[batch.ID] {
		candidates = append(candidates, *run)
	}
	if width >= comparisonWidth {
		return view.BestOf(candidates, d.now(), width)
	}
	for _, run := range candidates {
		size := ""
		if w := run.Worktree; w != nil && w.Files > 0 {
			size = view.LineCounts(w.Insertions, w.Deletions)
		}
		lines = append(lines,
			view.Bold.Paint(fmt.Sprintf("#%d ", run.Position))+view.Icon(run.Status)+" "+view.Join(view.Plain.Line(run.Harness), view.Plain.Line(run.Model)),
			"   "+view.Join(view.CheckMark(run.Check), size, text.Cost(run.TreeUsage), view.Elapsed(run, d.now())))
	}
	return lines
}

// wrapStyled breaks a line that is safe already. Each part keeps its styles, since a screen may start at any of them.
func wrapStyled(line string, width int) []string {
	return strings.Split(lipgloss.Wrap(line, max(width, 2), ""), "\n")
}
