// Package acp runs workers on any program that speaks the Agent Client Protocol.
//
// The protocol promises prompts, tool calls, permissions and cancelling, and no more. An Agent
// adds what covey knows of one program, such as where it records its model calls.
package acp

import (
	"context"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// Kinds are the kinds of worker that an agent runs. Each has a process of its own.
func Kinds() []model.Kind { return []model.Kind{model.KindServer, model.KindAgent, model.KindSubagent} }

// Agent is a program that speaks ACP on its standard input and output. Only Harness, Title and Launch must be set.
type Agent struct {
	// Harness states the agent's name and capabilities.
	harness.Harness
	// Title is the program as people name it.
	Title string
	// Launch says how to start a worker. The folder is for its files, and is removed after it. An error should be a *harness.Fault.
	Launch func(spec harness.Spec, folder string) (Launch, error)
	// StartTimeout bounds each request that comes before the first prompt. Zero is a minute.
	StartTimeout time.Duration
	// ForgetsCancelled says that cancelling a turn takes it out of the conversation. Such an agent is killed instead.
	ForgetsCancelled bool
	// StopsAtRefusal says that refusing a tool call ends the turn. Such an agent is prompted to go on.
	StopsAtRefusal bool

	// Historian reads a worker's calls and steps from the source that Transcript names, which is "" until there is one.
	// Without the two, steps come from the protocol, and usage is a lower bound.
	Historian  harness.Historian
	Transcript func(spec harness.Spec, sessionID string) (source string)
	// HidesCalls reports whether a prompt to a model also makes calls that the transcript lacks.
	HidesCalls func(model string) bool

	// Interpret takes the place of the function of that name.
	Interpret func(call ToolCall, dir string) (tool string, input *model.ToolInput)
	// IsNotice reports whether a chunk of a reply is the program's own, and not the model's.
	IsNotice func(chunk string) bool
	// Explain words the agent's refusal of a request. It returns nil for one that it does not know.
	Explain func(spec harness.Spec, refusal Refusal) *harness.Fault
	// ExplainTurn is for an agent that ends a failed turn like any other. Its transcript then
	// decides each turn's outcome and reply, and this words the reason that it gives for a failure.
	ExplainTurn func(spec harness.Spec, reason string) *harness.Fault
}

// Launch is how one worker's program is started.
type Launch struct {
	Args []string
	// Env is the whole environment.
	Env model.Env
	// SetsModel and SetsTools say that these give the spec's model and covey's tools, so that the session need not.
	SetsModel, SetsTools bool
	// Notes are for the worker's trace.
	Notes []string
}

var _ harness.Driver = Agent{}

// New returns the driver of an agent of which covey knows only its command. A worker's Spec.Program stands for the first word.
func New(name string, command []string) Agent {
	return Agent{
		Harness: added{name, command[0]},
		Title:   name,
		Launch: func(spec harness.Spec, _ string) (Launch, error) {
			return Launch{Args: command[1:], Env: spec.Env}, nil
		},
	}
}

// added is an agent from the user's settings.
type added struct{ name, program string }

func (a added) Info() harness.Info {
	return harness.Info{
		Name:    a.name,
		Program: a.program,
		Kinds:   Kinds(),
		Lacks:   []harness.Capability{harness.CapabilityUsage, harness.CapabilityReadOnly, harness.CapabilityDepth, harness.CapabilityInstructions},
	}
}

// Check implements harness.Driver. It starts no process, since an agent tells of a missing login only by making a session.
func (a Agent) Check(_ context.Context, spec harness.Spec) error {
	switch {
	case len(spec.Tools.Rules) > 0, len(spec.Tools.Only) > 0 && !a.Info().Can(harness.CapabilityReadOnly):
		return model.Invalid("%s cannot hold a worker to the tools and rules of this agent's file", a.Title).
			WithFix("Use another agent, or another harness.")
	case spec.Resume == "" && spec.Parent != nil && spec.Parent.Full:
		return model.Invalid("a worker on %s cannot be given its parent's whole conversation", a.Title).
			WithFix(`Set the agent's context to "digest".`)
	}
	return nil
}
