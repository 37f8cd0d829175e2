package tui

import (
	"strings"
	"unicode/utf8"

	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

// output is a run's latest steps and the end of its last reply. The reply has first claim on the room once the run is at rest.
func (d *dashboard) output(run model.Run, width, height int) []string {
	steps := d.preview.steps
	var reply []string
	if run.Result != "" && isAtRest(run) {
		reply = replyLines(run.Result, width, height)
	} else if run.Result != "" && height > compactHeight {
		reply = replyLines(run.Result, width, height/3)
	}
	if last := len(steps) - 1; last >= 0 && len(reply) > 0 && steps[last].Kind == model.StepMessage {
		steps = steps[:last] // it is the reply
	}
	if len(reply) > 0 && len(reply)+2 < height {
		reply = append([]string{"", view.Bold.Paint("Latest reply")}, reply...)
	}

	room := max(height-len(reply), 0)
	var activity []string
	for _, step := range steps[max(len(steps)-room, 0):] {
		activity = append(activity, view.Step(step))
	}
	if run.Role == model.RoleBatch && run.BestOf == 0 {
		workers := d.state.children[run.ID]
		for _, child := range workers[:min(len(workers), room-len(activity))] {
			gist := view.Faint.Line(text.Head(child.Result, 4*width))
			activity = append(activity, view.Icon(child.Status)+" "+view.Join(view.Title(*child), workMark(*child), gist))
		}
	}
	if len(activity) == 0 && len(reply) > 0 && reply[0] == "" {
		return reply[1:]
	}
	return append(activity, reply...)
}

// replyLines is as much of the end of a reply as fits: that is where its question or its verdict is.
func replyLines(reply string, width, height int) []string {
	start := max(len(reply)-utf8.UTFMax*width*height, 0) // to wrap more would be in vain
	lines := view.Wrap(strings.ToValidUTF8(reply[start:], ""), width)
	if len(lines) <= height {
		return lines
	}
	lines = lines[len(lines)-height:]
	if height > 2 {
		lines[0] = view.Faint.Paint("…")
	}
	return lines
}
