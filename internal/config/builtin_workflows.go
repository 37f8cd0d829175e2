package config

import (
	"cmp"

	"covey/internal/model"
)

// builtInWorkflows returns the workflows that need no settings, by name.
func builtInWorkflows() map[string]model.Workflow {
	return map[string]model.Workflow{
		"build": sequence("build", "Plans a change, makes it, reviews it, fixes what the review finds, and runs the check.",
			model.WorkflowStep{ID: "plan", Agent: "explorer", Prompt: planPrompt},
			model.WorkflowStep{ID: "implement", Agent: DefaultAgent, Prompt: implementPrompt},
			model.WorkflowStep{ID: "review", Agent: "reviewer", Prompt: reviewPrompt},
			model.WorkflowStep{ID: "fix", Agent: DefaultAgent, Prompt: fixPrompt, Continues: "implement"},
			// No answer to a pause could make a failing check pass.
			model.WorkflowStep{ID: "check", Check: true, OnFailure: model.WayBack{BackTo: "fix"}, Pause: model.PauseNever},
		),
		"research": sequence("research", "Splits a question, investigates the parts in parallel, and summarises. Read-only.",
			model.WorkflowStep{ID: "split", Agent: "explorer", Prompt: splitPrompt},
			model.WorkflowStep{ID: "investigate", Agent: "explorer", Prompt: investigatePrompt, ItemsFrom: "split"},
			model.WorkflowStep{ID: "summarise", Agent: "explorer", Prompt: summarisePrompt},
		),
	}
}

// sequence makes a built-in workflow in which each step needs the one before.
func sequence(name, description string, steps ...model.WorkflowStep) model.Workflow {
	needs := []string{}
	for i := range steps {
		steps[i].Needs, steps[i].Pause = needs, cmp.Or(steps[i].Pause, model.PauseOnError)
		needs = []string{steps[i].ID}
	}
	return model.Workflow{Name: name, Description: description, Source: builtInSource, MaxCarry: model.DefaultMaxCarry, Steps: steps}
}

const planPrompt = `Plan this change, for another agent to carry out:

{task}

Read the code that it touches. Name the files to change and what changes in each, what could break, and how to check the result.`

const implementPrompt = `Implement this change:

{task}

Follow this plan, unless the code shows it to be wrong:

{plan}

End with a list of the files that you changed. A reviewer will read those.`

const reviewPrompt = `Review the change that was just made for this task:

{task}

Its author reports:

{implement}

Read the changed files yourself, and check that the whole task is done.`

const fixPrompt = `Fix what this review found, and say why if you leave a finding as it is. If it found nothing, change nothing.

{review}

End with a report of the whole change, from the start, for this task:

{task}`

const splitPrompt = `Split this question into two to five parts that can be investigated apart from each other:

{task}

Look at the code only as far as the split needs. Reply with a JSON array of strings, each a question that stands alone, and with nothing else.`

const investigatePrompt = `Investigate this question:

{item}

It is one part of a larger one, whose other parts are taken care of:

{task}`

const summarisePrompt = `Summarise these findings into one answer to the question:

{task}

Keep the paths and line numbers that back it, and say where findings disagree or leave a gap.

{investigate}`
