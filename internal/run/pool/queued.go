package pool

import (
	"slices"

	"covey/internal/harness"
	"covey/internal/model"
)

// dequeuePrompted drops the oldest of a worker's queued messages that a step shows it to have taken up.
func (n *node) dequeuePrompted(step model.Step) {
	if step.Kind != model.StepPrompt {
		return
	}
	if i := slices.IndexFunc(n.run.Queued, func(m model.QueuedMessage) bool { return m.Label == step.Label }); i >= 0 {
		n.run.Queued = slices.Concat(n.run.Queued[:i], n.run.Queued[i+1:])
	}
}

// dequeueAllBut drops the queued messages other than some prompts.
func (n *node) dequeueAllBut(prompts []string) {
	n.run.Dequeue(func(m model.QueuedMessage) bool {
		return !slices.ContainsFunc(prompts, func(prompt string) bool { return harness.Label(prompt) == m.Label })
	})
}
