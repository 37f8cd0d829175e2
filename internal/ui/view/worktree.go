package view

import (
	"strings"

	"covey/internal/model"
	"covey/internal/text"
)

// Worktree names a run's branch and what is on it, or returns "" if it has none.
func Worktree(run model.Run) string {
	switch w := run.Worktree; {
	case w == nil:
		return ""
	case !run.Status.Ended() && w.Diffstat == model.Diffstat{}: // it is measured when a turn ends
		return Cyan.Line(w.Branch)
	default:
		return Join(Cyan.Line(w.Branch), WorktreeChanges(*w))
	}
}

// WorktreeChanges sums up the work in a worktree.
func WorktreeChanges(w model.Worktree) string {
	parts := []string{"no changes"}
	if w.Files > 0 {
		parts[0] = text.Plural(w.Files, "file") + " " + LineCounts(w.Insertions, w.Deletions)
	}
	if w.Commits > 0 && !w.HasLanded() { // work lands as one commit, however many it had
		parts = append(parts, text.Plural(w.Commits, "commit"))
	}
	if w.Ignored > 0 {
		parts = append(parts, text.Plural(w.Ignored, "ignored path"))
	}
	if w.Removed && w.Pushed == nil { // pushed work has none here until it lands
		parts = append(parts, Faint.Paint("worktree removed"))
	}
	return Join(parts...)
}

// WorktreeCheck gives the last verdict on the work in a worktree, for a table.
func WorktreeCheck(w model.RunWorktree) string {
	if w.Landing != nil && w.Landing.Check != nil {
		return Verdict(w.Landing.Check)
	}
	return Verdict(w.Check)
}

// WorktreeLanding says whether the work in a worktree has landed, and if not, how the last attempt ended.
func WorktreeLanding(w model.RunWorktree) string {
	switch l := w.Landing; {
	case w.LandedOn != "" && w.HasLanded():
		return Green.Line("on " + w.LandedOn + " as " + model.ShortID(l.Commit))
	case w.LandedOn != "":
		return Green.Line("on " + w.LandedOn)
	case l == nil || l.Status == model.LandNothing:
		return Faint.Paint("no")
	case l.PullRequest != "":
		return Plain.Line("in " + l.PullRequest)
	case l.Status == model.LandLanded:
		return Yellow.Paint("changed since")
	case l.Status == model.LandConflict:
		return Red.Paint("no: conflict")
	}
	return Red.Paint("no: check failed")
}

// LineCounts counts the lines that were added and deleted.
func LineCounts(insertions, deletions int) string {
	return Green.Paint("+"+text.Count(int64(insertions))) + " " + Red.Paint("−"+text.Count(int64(deletions)))
}

// Patch shows a file's patch from its first hunk on.
func Patch(patch string) (lines []string) {
	styles := map[byte]Style{'+': Green, '-': Red, '@': Cyan, '\\': Faint}
	inHunk := false
	for line := range strings.Lines(patch) {
		inHunk = strings.HasPrefix(line, "@@") || inHunk && !strings.HasPrefix(line, "diff ")
		// Cut first, a carriage return shows: it may be all that has changed.
		if safe := text.Safe(strings.TrimSuffix(line, "\n")); inHunk {
			lines = append(lines, styles[line[0]].Paint(safe))
		} else if strings.HasPrefix(line, "old mode") || strings.HasPrefix(line, "new mode") {
			lines = append(lines, Faint.Paint(safe))
		}
	}
	return lines
}
