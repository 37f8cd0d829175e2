package delegate

import (
	"fmt"
	"strings"

	"covey/internal/model"
	"covey/internal/text"
)

// report is a worker, as its parent is told of it.
type report struct {
	ID       string       `json:"id"`
	Name     string       `json:"name"`
	Agent    string       `json:"agent"`
	Task     string       `json:"task"`
	Status   model.Status `json:"status"`
	Reason   string       `json:"reason,omitempty"`
	Activity string       `json:"activity,omitempty"`
	Usage    model.Usage  `json:"usage"`
	Result   string       `json:"result,omitempty"`
	// Worktree holds the worker's edits, if it has one.
	Worktree *model.Worktree `json:"worktree,omitempty"`
	Check    *model.Check    `json:"check,omitempty"`
	// NextOffset is where task_peek goes on with a result that was cut.
	NextOffset int      `json:"next_offset,omitempty"`
	Steps      []string `json:"steps,omitempty"`
}

type answer struct {
	Workers []report `json:"workers"`
	Note    string   `json:"note,omitempty"`
}

// reports describes some workers, with at most size bytes of their results.
func reports(workers []model.Run, size int) []report {
	workers = workers[max(len(workers)-maxTasks, 0):]
	all := make([]report, len(workers))
	for i, w := range workers {
		r := report{ID: w.ID, Name: w.Handle, Agent: w.Agent, Task: w.Title, Status: w.Status, Reason: w.Reason, Activity: w.Activity, Usage: w.Usage, Worktree: w.Worktree}
		if w.Check != nil {
			r.Check = w.Check.With(w.Check.Status)
			r.Check.Output = "" // task_peek has it, among the steps
		}
		if size > 0 {
			r.Result = text.Head(w.Result, size/len(workers))
			if r.Result != w.Result {
				r.NextOffset = len(r.Result) - len("…")
			}
		}
		all[i] = r
	}
	return all
}

func summary(workers []model.Run) string {
	var message strings.Builder
	message.WriteString("covey: workers that you started have ended. What follows is their report, not the user's words.")
	for _, r := range reports(workers, resultsSize) {
		fmt.Fprintf(&message, "\n\n%s %s (%s)", r.Name, model.Outcome{Status: r.Status, Reason: r.Reason}, text.TokenCount(r.Usage))
		if w := r.Worktree; w != nil && !w.Removed {
			fmt.Fprintf(&message, "\nIts work is in %s, on the branch %s: %s, +%d -%d, %s.",
				w.Path, w.Branch, text.Plural(w.Files, "file"), w.Insertions, w.Deletions, text.Plural(w.Commits, "commit"))
		}
		if r.Result != "" {
			message.WriteString("\n" + r.Result)
		}
		if r.NextOffset > 0 {
			fmt.Fprintf(&message, "\n(task_peek has the rest, from offset %d.)", r.NextOffset)
		}
	}
	return message.String()
}
