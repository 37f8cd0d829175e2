package tools

// The names of the task tools.
const (
	TaskStart  = "task_start"
	TaskAwait  = "task_await"
	TaskPeek   = "task_peek"
	TaskSend   = "task_send"
	TaskList   = "task_list"
	TaskCancel = "task_cancel"

	RunWorkflow = "run_workflow"
)

func taskTools() []Tool {
	worker, workers := words("A worker's name or id."), list("Workers' names or ids. By default, all of yours.")
	return []Tool{
		{
			Name: TaskStart, audience: taskStarters,
			Description: "Start a worker for each task, in parallel and under hard limits, and return at once. " +
				"Write each task so that it stands alone. Collect the results with task_await. If you end your turn first, covey wakes an interactive session with them. Workers cannot delegate.",
			Input: object(properties{
				"task":        words("What one worker is to do."),
				"tasks":       list("In place of task: several, with a worker each."),
				"agent":       words("The agent to use; task_list names them. By default coder. With @HARNESS, as in reviewer@codex, on that harness."),
				"harness":     words("The harness to run on; task_list names them. By default the agent's, or else yours."),
				"model":       words("The model, as that harness names it. By default the agent's."),
				"worktree":    flag("Give each worker a git worktree and a branch of its own, made from the last commit."),
				"max_workers": number("How many may run at once. It can only lower your limit."),
				"max_tokens":  number("Tokens for each worker. It can only lower your limit."),
				"timeout":     words("Running time for each worker, such as 5m. It can only lower your limit."),
			}),
		},
		{
			Name: TaskAwait, audience: taskStarters, ReadOnly: true,
			Description: "Wait for workers, and get their status, reason, usage and results. " +
				"It returns within a minute even if some are still at work; then call it again.",
			Input: object(properties{
				"ids":     workers,
				"mode":    words("Wait for all of them (the default), or for any.", "all", "any"),
				"seconds": number("Wait at most this long."),
			}),
		},
		{
			Name: TaskPeek, audience: taskStarters | teamStarters, ReadOnly: true,
			Description: "See a worker's latest steps and its reply so far, without waiting.",
			Input:       object(properties{"id": worker, "offset": number("Where to go on in a result that was cut.")}, "id"),
		},
		{
			Name: TaskSend, audience: taskStarters,
			Description: "Send a worker a message. One that has ended goes on with its conversation.",
			Input:       object(properties{"id": worker, "message": words("What to tell it.")}, "id", "message"),
		},
		{
			Name: TaskList, audience: taskStarters | teamStarters, ReadOnly: true,
			Description: "List your workers, the agents and workflows that you may start, and your limits.",
			Input:       object(nil),
		},
		{
			Name: TaskCancel, audience: taskStarters | teamStarters,
			Description: "Stop workers. They keep their partial results.",
			Input:       object(properties{"ids": workers}),
		},
		{
			Name: RunWorkflow, audience: taskStarters,
			Description: "Start a workflow, a set job of several steps with a worker each, and return at once. " +
				"To the task tools it is one worker: collect its result with task_await.",
			Input: object(properties{
				"name": words("Such as build (plan, implement, review, fix, check) or research; task_list names them."),
				"task": words("What it is to do, written so that it stands alone."),
			}, "name", "task"),
		},
	}
}
