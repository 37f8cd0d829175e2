package runaway

import (
	"fmt"
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

const (
	// A loop is loopCalls tool calls in a row within loopWindow, of which at most maxCycle differ.
	loopCalls  = 20
	loopWindow = 5 * time.Minute
	maxCycle   = 3
	// waitingTime is the time from which a call that succeeds is taken to wait for something, as a poll does.
	waitingTime = 3 * time.Second
)

// Loop is the latest tool calls of one conversation, if they repeat.
type Loop struct {
	Run   model.Run
	Steps []model.Step
}

// Loops returns the conversations whose latest calls repeat as far as their previews tell.
// Previews are short, and twenty edits of one file have the same, so only IsSign can say.
func (t Tree) Loops(now time.Time) (loops []Loop) {
	for _, run := range t {
		if len(run.Tools) < loopCalls {
			continue
		}
		latest := run.Tools[len(run.Tools)-loopCalls:]
		isExcused := func(s model.Step) bool {
			return !isWithin(s.EndedAt, loopWindow, now) || !s.Failed && s.EndedAt.Sub(s.Time) >= waitingTime
		}
		if !slices.ContainsFunc(latest, isExcused) && distinct(latest, nil) <= maxCycle {
			loops = append(loops, Loop{run.Run, latest})
		}
	}
	return loops
}

// Has reports whether a step is one of the loop's.
func (l Loop) Has(stepID string) bool {
	return slices.ContainsFunc(l.Steps, func(s model.Step) bool { return s.ID == stepID })
}

// IsSign reports whether the calls repeat in their whole texts too, which are by step. Without a text it cannot be told.
func (l Loop) IsSign(texts map[string]model.StepText) bool {
	lacksText := func(s model.Step) bool { return texts[s.ID] == model.StepText{} }
	return !slices.ContainsFunc(l.Steps, lacksText) && distinct(l.Steps, texts) <= maxCycle
}

// distinct counts the calls that differ, in what was asked or in what came of it.
func distinct(steps []model.Step, texts map[string]model.StepText) int {
	seen := map[model.Step]bool{}
	for _, s := range steps {
		seen[model.Step{Label: s.Label, Output: s.Output, Failed: s.Failed, Text: texts[s.ID]}] = true
	}
	return len(seen)
}

func (l Loop) String() string {
	who := "Its"
	if l.Run.ParentID != "" {
		who = "Its subagent " + model.ShortID(l.Run.ID) + "'s"
	}
	last := text.Line(l.Steps[len(l.Steps)-1].Label, 60)
	return fmt.Sprintf("%s last %d tool calls repeat, with the same results: %s", who, len(l.Steps), last)
}
