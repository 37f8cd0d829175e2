package progress

import (
	"context"
	"fmt"
	"io"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/ui/view"
)

// Landings follows a tree until ctx ends, and writes a line for each step of a landing in it.
// Of a worker that mends its work, it writes what Lines would.
func (t *Tree) Landings(ctx context.Context, c *client.Client, w io.Writer) {
	for event, err := range c.Events(ctx, 0, t.rootID) {
		if err != nil {
			return // the landing's own answer says more
		}
		for _, line := range t.landingLines(event) {
			fmt.Fprintln(w, line)
		}
		t.apply(event)
	}
}

func (t *Tree) landingLines(event model.Event) []string {
	run := event.Run
	if run == nil {
		return t.changeLines(event)
	}
	before := t.run(run.ID)
	switch {
	case run.IsLanding() && run.Activity != before.Activity:
		return []string{view.Faint.Line(model.ShortID(run.ID) + " " + run.Activity)}
	case before.ID != "":
		return t.changeLines(event)
	}
	return nil
}
