package model

import (
	"maps"
	"slices"
)

// ReopenRequest asks how to resume a run's session in its harness's own interactive program.
type ReopenRequest struct {
	Env    Env  `json:"env" required:"false" doc:"The user's environment, which locates the harness and the tmux server. It is never stored. The web UI may leave it out."`
	Window bool `json:"window,omitempty" doc:"Start the program in a new tmux window."`
}

// Reopening says how a session is resumed, or where it is open already.
type Reopening struct {
	RunID string `json:"run_id" doc:"The run whose session it is. For a subagent, that is its root."`
	Live  bool   `json:"live" doc:"The session is open already, so there is no command, and nothing was started."`
	Pane  Pane   `json:"pane,omitzero" doc:"Where the session is open, or has been started."`

	Args      []string          `json:"args,omitempty" doc:"The program, and its arguments."`
	Dir       string            `json:"dir,omitempty" doc:"Where to run it."`
	Variables map[string]string `json:"variables,omitempty" doc:"What must change in the caller's environment for the harness to find the session. An empty one is to be unset."`
	Command   string            `json:"command,omitempty" doc:"All of that as one line for a POSIX shell."`
}

// Apply returns an environment in which to run the program.
func (r Reopening) Apply(env Env) Env {
	for _, name := range slices.Sorted(maps.Keys(r.Variables)) {
		env = env.Without(name)
		if value := r.Variables[name]; value != "" {
			env = env.With(name, value)
		}
	}
	return env.With("PWD", r.Dir)
}

// Conversation returns the run whose session a person opens to see this one: a harness's
// own subagent is seen from its session, and a batch of one stands for its worker.
func (d RunDetail) Conversation() Run {
	run := d.Run
	if run.Role == RoleBatch && len(d.Children) == 1 {
		return d.Children[0]
	}
	for _, ancestor := range slices.Backward(d.Ancestors) {
		if run.IsWatched() && !ancestor.IsGroup() {
			run = ancestor
		}
	}
	return run
}

// ConversationToResume is like Conversation, but a worker that was a subagent stands for its session too: not every harness prompts a child.
func (d RunDetail) ConversationToResume() Run {
	run := d.Conversation()
	if run.Kind == KindSubagent && run.Status.Ended() && len(d.Ancestors) > 0 && d.Ancestors[0].IsWatched() {
		return d.Ancestors[0]
	}
	return run
}

// ErrNoSession is the error for a run that has no conversation to open.
func (r Run) ErrNoSession() *Error {
	return Conflict("run %s has no session of its own", ShortID(r.ID)).WithFix(`"covey show %s" lists its workers.`, ShortID(r.ID))
}
