package notify

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/text"
)

// Notification sums up the changes of one flush. Its text is safe for a terminal.
type Notification struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	// URL is that of the first change.
	URL string `json:"url,omitempty"`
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
	// Host is empty for this machine.
	Host string `json:"host,omitempty"`
	// Detail is the alert, the ask, the reason or the result.
	Detail string `json:"detail"`
	// AskID is set if the change is one ask, as it is for a webhook.
	AskID string `json:"ask_id,omitempty"`
	// URL leads to the change in the web UI, if that is served. It holds no token.
	URL string `json:"url,omitempty"`

	phrase, projectName string
}

func safeLine(s string, limit int) string { return text.Safe(text.Line(s, limit)) }

func (k *kind) change(run model.Run, ask string) Change {
	name := run.Name()
	if run.Role == model.RoleTeamWorker {
		name = cmp.Or(run.Handle, name)
	}
	change := Change{
		Kind: k.name, RunID: run.ID, Name: safeLine(name, 60), Harness: run.Harness, Project: run.Project, Host: run.Host,
		Detail: safeLine(cmp.Or(ask, run.Reason, run.Result), 200), phrase: k.phrase,
	}
	if k == alerted {
		return change.withAlert(run.Alert)
	}
	return change
}

func (c Change) headline() string {
	headline := c.Name + " " + c.phrase
	if c.Kind == taskDone.name {
		headline = "Task done: " + c.Name
	}
	if c.Host != "" {
		headline = c.Host + ": " + headline
	}
	return headline
}

// path leads to the ask's card, or else to the run, or else to the page that has the quota.
func (c Change) path() string {
	switch {
	case c.AskID != "":
		return "/?ask=" + url.QueryEscape(c.AskID)
	case c.RunID != "":
		return "/runs/" + url.PathEscape(c.RunID)
	}
	return "/"
}

// compose links the changes to the web UI, unless its origin is empty.
func compose(changes []Change, origin string) Notification {
	n := Notification{Changes: slices.Clone(changes)}
	n.Title, n.Body = summarize(changes)
	if origin != "" {
		for i, c := range changes {
			n.Changes[i].URL = origin + c.path()
		}
		n.URL = n.Changes[0].URL
	}
	return n
}

func summarize(changes []Change) (title, body string) {
	const maxLines = 5
	if c := changes[0]; len(changes) == 1 {
		place := c.Harness
		if c.Project != "" {
			place += " in " + safeLine(cmp.Or(c.projectName, text.FolderName(c.Project)), 60)
		}
		return c.headline(), strings.TrimSpace(c.Detail + "\n" + place)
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
	return strings.Join(counts, ", "), strings.Join(lines, "\n")
}
