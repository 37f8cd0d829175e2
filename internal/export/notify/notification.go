package notify

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"covey/internal/model"
	"covey/internal/text"
)

// Notification sums up the changes of one flush. Its text is safe for a terminal.
type Notification struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	// Changes has the most urgent first, and is never empty.
	Changes []Change `json:"changes"`
}

// Change is what happened to one run, to a task of the team that it leads, or to a quota.
type Change struct {
	Kind    string `json:"kind"`
	RunID   string `json:"run_id"`
	Name    string `json:"name"`
	Harness string `json:"harness"`
	Project string `json:"project"`
	// Detail is the alert, the ask, the reason or the result.
	Detail string `json:"detail"`

	phrase string
}

func safeLine(s string, limit int) string { return text.Safe(text.Line(s, limit)) }

func (k *kind) change(run model.Run, ask string) Change {
	name := run.Name()
	if run.Role == model.RoleTeamWorker {
		name = cmp.Or(run.Handle, name)
	}
	change := Change{
		Kind: k.name, RunID: run.ID, Name: safeLine(name, 60), Harness: run.Harness, Project: run.Project,
		Detail: safeLine(cmp.Or(ask, run.Reason, run.Result), 200), phrase: k.phrase,
	}
	if k == alerted {
		return change.withAlert(run.Alert)
	}
	return change
}

func (c Change) headline() string {
	if c.Kind == taskDone.name {
		return "Task done: " + c.Name
	}
	return c.Name + " " + c.phrase
}

func compose(changes []Change) Notification {
	const maxLines = 5
	if c := changes[0]; len(changes) == 1 {
		place := c.Harness
		if c.Project != "" {
			place += " in " + safeLine(filepath.Base(c.Project), 60)
		}
		return Notification{c.headline(), strings.TrimSpace(c.Detail + "\n" + place), changes}
	}
	var counts, lines []string
	for _, k := range kinds {
		count := 0
		for _, c := range changes {
			if c.Kind == k.name {
				count++
			}
		}
		if count > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", count, k.plural))
		}
	}
	for _, c := range changes[:min(len(changes), maxLines)] {
		lines = append(lines, strings.TrimSuffix(c.headline()+": "+safeLine(c.Detail, 80), ": "))
	}
	if more := len(changes) - maxLines; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return Notification{strings.Join(counts, ", "), strings.Join(lines, "\n"), changes}
}
