package progress

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

// Lines follows a tree until it ends, and writes a line for each change of
// status or of a check, each step of a workflow, each ask and each warning.
func (t *Tree) Lines(ctx context.Context, c *client.Client, w io.Writer) error {
	for event, err := range c.EventsWithHosts(ctx, t.rootID) {
		if err != nil {
			return err
		}
		for _, line := range t.changeLines(event) {
			fmt.Fprintln(w, line)
		}
		t.apply(event)
		if t.finished() {
			break
		}
	}
	return nil
}

// changeLines says what an event changes.
func (t *Tree) changeLines(event model.Event) []string {
	if ask := event.Ask; ask != nil && ask.State == model.AskOpen {
		lines := []string{fmt.Sprintf("%s asks for %s", model.ShortID(ask.RunID), view.Alert.Line(ask.Reason()))}
		if ask.Kind == model.AskQuestion || ask.Kind == model.AskPause {
			lines = append([]string{model.ShortID(ask.RunID) + " asks:"}, view.AskText(*ask, 0)...)
		}
		return append(lines, "  answer with: "+view.AnswerHint(*ask))
	}
	if event.Run == nil {
		return t.newWarnings(event)
	}
	run := *event.Run
	lines := append(t.newWarnings(event), t.checkLines(event)...)
	before := t.run(run.ID)
	if run.Role == model.RoleWorkflow && run.Activity != "" && run.Activity != before.Activity { // not every step has a worker
		lines = append(lines, model.ShortID(run.ID)+" "+view.Plain.Line(run.Activity))
	}
	isQueued := run.Status == model.StatusPending && run.Reason == ""
	if run.IsGroup() || isQueued || run.Status == before.Status && run.Reason == before.Reason && run.Machine == before.Machine {
		return lines
	}
	line := fmt.Sprintf("%s %s %s", model.ShortID(run.ID), view.Pad(view.Status(run.Status), len("x completed")), view.Title(run))
	line = view.Join(line, t.hosts.On(run))
	if run.Status.Ended() && run.StartedAt != nil {
		line = view.Join(line, view.Elapsed(run, time.Now()), text.TokenCount(run.Usage), text.Cost(run.Usage))
	}
	return append(lines, view.Join(line, view.Plain.Line(run.Reason)))
}

// newWarnings returns those of an event's warnings that are new.
func (t *Tree) newWarnings(event model.Event) (lines []string) {
	if outage := event.Outage; outage != nil {
		lines = append(lines, view.Warning(strings.TrimSpace(outage.Message+". The work goes on, and shows here once it is stored. "+outage.Fix)))
	}
	lines = append(lines, t.hostChange(event)...)
	if run := event.Run; run != nil {
		for _, warning := range run.Warnings[min(len(t.run(run.ID).Warnings), len(run.Warnings)):] {
			lines = append(lines, view.Warning(warning))
		}
	}
	return lines
}

// hostChange says that the tree's host is lost, or back. Of that and the root, either may be heard of first.
func (t *Tree) hostChange(event model.Event) []string {
	name, hosts := t.Root().Host, t.hosts
	wasStale := hosts.IsStale(name)
	if event.Hosts != nil {
		hosts = event.Hosts
	} else if event.Run != nil && event.Run.ID == t.rootID {
		name = event.Run.Host
	}
	switch isStale := hosts.IsStale(name); {
	case isStale && !wasStale:
		return []string{view.Warning(hosts.StaleNote(name, time.Now()) + ". The work shows here again once it is back.")}
	case wasStale && !isStale:
		return []string{view.Plain.Line(name + " is back.")}
	}
	return nil
}
