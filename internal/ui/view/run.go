package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

var statusStyles = map[model.Status]struct {
	icon  string
	style Style
}{
	model.StatusPending:   {"·", Faint},
	model.StatusRunning:   {"●", Cyan},
	model.StatusBlocked:   {"!", Alert},
	model.StatusIdle:      {"○", Plain},
	model.StatusCompleted: {"✓", Green},
	model.StatusFailed:    {"✗", Red},
	model.StatusCancelled: {"–", Faint},
}

// Icon is the one character that stands for a status.
func Icon(s model.Status) string {
	return statusStyles[s].style.Paint(cmp.Or(statusStyles[s].icon, "?"))
}

// StyleOf is the style of a status.
func StyleOf(s model.Status) Style { return statusStyles[s].style }

// Status is a status's icon and name.
func Status(s model.Status) string { return Icon(s) + " " + statusStyles[s].style.Line(string(s)) }

// SpinInterval is the time between the spinner's frames.
const SpinInterval = 120 * time.Millisecond

// Spinner returns the frame to show at a time.
func Spinner(now time.Time) string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return Cyan.Paint(string(frames[now.UnixMilli()/SpinInterval.Milliseconds()%int64(len(frames))]))
}

// Activity says why a run has its status, or else what it is doing.
func Activity(run model.Run) string {
	if run.Status == model.StatusBlocked || run.Status == model.StatusFailed {
		return statusStyles[run.Status].style.Line(run.Reason)
	}
	return Faint.Line(cmp.Or(run.Reason, run.Activity))
}

// Title is a run's title, after what its parent or team calls it.
func Title(run model.Run) string {
	return strings.TrimSpace(Bold.Line(run.Handle) + " " + Plain.Line(run.BareName()))
}

// Queued shows the follow-ups that a run has yet to take up, one to a line.
func Queued(run model.Run, width int) (lines []string) {
	for _, message := range run.Queued {
		lines = append(lines, Cut(Yellow.Paint("queued: ")+Plain.Line(message.Label), width))
	}
	return lines
}

// ProjectNames returns a function that tells the projects of some items apart.
func ProjectNames[T any](items []T, projectOf func(T) string) func(T) string {
	paths := make([]string, len(items))
	for i, item := range items {
		paths[i] = projectOf(item)
	}
	names := text.FolderNames(paths)
	return func(item T) string { return Plain.Line(names[projectOf(item)]) }
}

// Elapsed is the time that a run has worked.
func Elapsed(run model.Run, now time.Time) string {
	if run.StartedAt == nil {
		return ""
	}
	return text.Duration(run.Worked(now))
}

// Tokens is the tokens that count toward a limit, and that limit unless it is zero.
func Tokens(used model.Usage, limit int64) string {
	count := text.Tokens(used)
	if limit == 0 {
		return count
	}
	switch share := float64(used.Counted()) / float64(limit); {
	case share >= 1:
		count = Red.Paint(count)
	case share >= 0.8:
		count = Yellow.Paint(count)
	}
	return count + Faint.Paint("/"+text.Compact(limit))
}

// Tally spells out a tally, with what needs a person first.
func Tally(count model.Tally) string {
	var parts []string
	for _, status := range []model.Status{
		model.StatusBlocked, model.StatusRunning, model.StatusPending, model.StatusIdle,
		model.StatusCompleted, model.StatusFailed, model.StatusCancelled,
	} {
		if count[status] > 0 {
			parts = append(parts, statusStyles[status].style.Paint(fmt.Sprintf("%d %s", count[status], status)))
		}
	}
	return strings.Join(parts, ", ")
}

// TreePrefixes returns the box-drawing prefix for each run of a list in which runs follow their parents.
func TreePrefixes(runs []model.Run) []string {
	last := map[string]string{}
	for _, run := range runs {
		last[run.ParentID] = run.ID
	}
	prefixes := make([]string, len(runs))
	below := map[string]string{}
	for i, run := range runs {
		stem, hasParent := below[run.ParentID]
		switch {
		case !hasParent:
			below[run.ID] = ""
		case last[run.ParentID] == run.ID:
			prefixes[i] = Faint.Paint(stem + "└ ")
			below[run.ID] = stem + "  "
		default:
			prefixes[i] = Faint.Paint(stem + "├ ")
			below[run.ID] = stem + "│ "
		}
	}
	return prefixes
}

// Breadcrumb names a run after its ancestors.
func Breadcrumb(detail model.RunDetail) string {
	const ancestorWidth = 24
	var crumbs strings.Builder
	for _, run := range detail.Ancestors {
		crumbs.WriteString(Faint.Paint(model.ShortID(run.ID)+" ") + Cut(Plain.Line(run.Name()), ancestorWidth) + Faint.Paint(" › "))
	}
	return crumbs.String() + Faint.Paint(model.ShortID(detail.ID)+" ") + Bold.Line(detail.Name())
}

// Limits lists the limits that are set.
func Limits(l model.Limits) string {
	var parts []string
	add := func(set bool, part string) {
		if set {
			parts = append(parts, part)
		}
	}
	add(l.MaxWorkers > 0, fmt.Sprintf("%d at once", l.MaxWorkers))
	add(l.MaxTokens > 0, text.Compact(l.MaxTokens)+" tokens")
	add(l.Timeout > 0, l.Timeout.String())
	add(l.MaxTotalTokens > 0, text.Compact(l.MaxTotalTokens)+" tokens in all")
	add(l.MaxCost > 0, text.Dollars(l.MaxCost)+" in all")
	return Join(parts...)
}

// ResumeHint says how to go on with a batch, a team or a workflow that has stopped short, or returns "" for any other run.
func ResumeHint(run model.Run) string {
	if !run.IsResumable() {
		return ""
	}
	return fmt.Sprintf(`"covey resume %s" goes on from here.`, model.ShortID(run.ID))
}
