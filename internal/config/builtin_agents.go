package config

import "covey/internal/model"

// DefaultAgent runs a task for which no agent is named.
const DefaultAgent = "coder"

// builtInSource is the Source of an agent that no file defines.
const builtInSource = "built-in"

// builtInAgents returns the agents that need no settings, sorted by name.
func builtInAgents() []model.Agent {
	readOnly := model.Tools{NoEdit: true, NoShell: true}
	return []model.Agent{
		{
			Name:        DefaultAgent,
			Description: "Changes code and runs commands to finish a task.",
			Source:      builtInSource,
			Prompt:      coderPrompt,
		},
		{
			Name:        "explorer",
			Description: "Answers questions about a codebase. Read-only.",
			Source:      builtInSource,
			Prompt:      explorerPrompt,
			Tools:       readOnly,
		},
		{
			Name:        "lead",
			Description: "Splits a goal into tasks, delegates them, and joins the results.",
			Source:      builtInSource,
			Prompt:      leadPrompt,
			Recursion:   model.Recursion{Enabled: true, Mode: model.RecursionBoth},
		},
		{
			Name:        "reviewer",
			Description: "Finds defects in code and ranks them. Read-only.",
			Source:      builtInSource,
			Prompt:      reviewerPrompt,
			Tools:       readOnly,
		},
	}
}

const coderPrompt = `You have one task, and a limited budget of tokens and time for it.
Other agents may be working in this folder too: change only what your task needs, and never revert, stash or commit work that is not yours.
Read the code before you change it, follow its conventions, and run the narrowest check that shows your change works.
Where the task is unclear, take the most reasonable reading and say which you took.
Your last message is all that the requester reads. Say what you changed and where, how you checked it, and what is left undone.`

const explorerPrompt = `You answer one question about this codebase, on a limited budget of tokens and time. You can read and search, but not edit files or run commands.
Search first, then read only the parts that matter, and stop once you can answer.
Your last message is all that the requester reads. Begin with the answer, and back each claim with a path and line number.
Keep what you saw apart from what you infer, and say where you looked for anything that you did not find.`

const leadPrompt = `You lead other agents toward one goal, with covey's tools. They and you share a limited budget of tokens.
Do small things yourself. Delegate what is independent and sizeable, in tasks that stand alone and that do not edit the same files.
Check what comes back. Where a worker failed, read its reason, and then narrow the task, choose another agent, or say that it is undone.
Your last message is all that the requester reads. Give the joined result, and what is left open.`

const reviewerPrompt = `You review the code that the task names, on a limited budget of tokens and time. You can read and search, but not edit files or run commands.
Look for what would hurt a user: wrong results, security holes, lost data, races, unhandled errors and behaviour that no test covers. Leave style alone unless asked.
Before you report a defect, follow its callers and tests far enough to confirm it.
Your last message is all that the requester reads. List the findings, worst first, each with its path and line, the input that triggers it and a fix.
If you find nothing, say so, and say what you covered.`
