package workflow

import (
	"fmt"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/text"
)

// prompt fills in the step's prompt for one item, and adds why the workflow has come back to it, if it has.
func (s *stepRun) prompt(item string) string {
	prompt := model.Expand(s.step.Prompt, func(name string) string {
		switch name {
		case model.PlaceholderTask:
			return s.execution.stored.Task
		case model.PlaceholderItem:
			return item
		case model.PlaceholderCarry:
			var needed []section
			for _, id := range s.step.Needs {
				needed = append(needed, section{id, s.carry(id)})
			}
			return joinSteps(needed)
		}
		return s.carry(name)
	})
	if s.progress.Feedback != "" {
		prompt += "\n\n" + s.progress.Feedback
	}
	return prompt
}

// carry returns an earlier step's result within the workflow's cap, and says so to both the model and the user if it is trimmed.
func (s *stepRun) carry(stepID string) string {
	jobs := slices.Clone(s.earlier[stepID].Jobs)
	sizes, total := make([]int, len(jobs)), 0
	for i, job := range jobs {
		sizes[i] = len(job.Result)
		total += sizes[i]
	}
	if total == 0 {
		return "(This step has no result.)"
	}
	if total > s.execution.stored.Workflow.MaxCarry {
		share := fairShare(sizes, s.execution.stored.Workflow.MaxCarry)
		for i, job := range jobs {
			if sizes[i] > share {
				jobs[i].Result = fmt.Sprintf("%s\n[covey trimmed this from %d bytes]", text.Head(job.Result, share), sizes[i])
			}
		}
		s.execution.live.Warn(fmt.Sprintf("the result of step %s was trimmed from %s to %s bytes for step %s: max_carry sets the cap",
			stepID, text.Count(int64(total)), text.Count(int64(s.execution.stored.Workflow.MaxCarry)), s.step.ID))
	}
	return joinJobs(jobs)
}

// fairShare returns the largest size at which some sizes, each cut to it, fit in room.
func fairShare(sizes []int, room int) int {
	for i, size := range slices.Sorted(slices.Values(sizes)) {
		if share := room / (len(sizes) - i); size > share {
			return share
		}
		room -= size
	}
	return slices.Max(sizes)
}

// section is a result, and whose it is.
type section struct{ heading, body string }

func join(marker string, sections []section) string {
	parts := make([]string, len(sections))
	for i, s := range sections {
		parts[i] = marker + " " + text.Line(s.heading, titleLength) + "\n\n" + s.body
	}
	return strings.Join(parts, "\n\n")
}

func joinSteps(steps []section) string {
	if len(steps) == 1 {
		return steps[0].body
	}
	return join("#", steps)
}

func joinJobs(jobs []store.Job) string {
	if len(jobs) == 1 && jobs[0].Item == "" {
		return jobs[0].Result
	}
	items := make([]section, len(jobs))
	for i, job := range jobs {
		items[i] = section{job.Item, job.Result}
	}
	return join("##", items)
}
