package scripted

import (
	"slices"
	"sync"
	"time"

	"covey/internal/model"
)

// Usage is what the model reports for one reply.
type Usage struct {
	Input, Output, CacheRead, CacheWrite5m, CacheWrite1h int64
	// Only the Messages API reports these: fast mode, inference in the US, and searches run by the server.
	Fast, USOnly bool
	WebSearches  int64
}

// DefaultUsage is the usage of a turn that sets none. 350 of its tokens count toward a limit.
var DefaultUsage = Usage{Input: 100, Output: 50, CacheRead: 1000, CacheWrite5m: 200}

// Tokens returns the usage as covey counts it.
func (u Usage) Tokens() model.Tokens {
	return model.Tokens{Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite5m + u.CacheWrite1h}
}

// Turn is one reply of the model. Its methods return changed copies.
type Turn struct {
	text    string
	actions []action
	usage   *Usage
	delay   time.Duration
	gate    *Gate
	failure *apiError
	id      string
	verdict Verdict
}

// Verdict is what the API's safety check, which Claude Code's auto mode asks for, says of a reply's tool calls.
type Verdict int

// The verdicts.
const (
	Safe      Verdict = iota // auto mode runs the calls
	Dangerous                // auto mode refuses them
	Unchecked                // there is none, as behind a gateway that drops it: auto mode asks a person
)

// An action is a tool call that has yet to be put in a harness's words.
type action func(toolbox) toolCall

// A toolbox knows the names and arguments of one harness's tools.
type toolbox interface {
	shell(command string) toolCall
	escalate(command string) toolCall
	subagent(description, prompt string) toolCall
	read(path string) toolCall
	write(path, content string) toolCall
	grep(pattern string) toolCall
	question(text string, options []string) toolCall
	covey(name string, arguments object) toolCall
}

type toolCall struct {
	name  string
	input object
}

type object = map[string]any

// Say replies with text.
func Say(text string) Turn { return Turn{text: text} }

// Shell runs a command.
func Shell(command string) Turn {
	return act(func(b toolbox) toolCall { return b.shell(command) })
}

// Escalate runs a command for which a TUI asks permission. Claude Code and
// OpenCode decide that by the command and their settings.
func Escalate(command string) Turn {
	return act(func(b toolbox) toolCall { return b.escalate(command) })
}

// EscalateIn is Escalate in another folder. Claude Code's shell tool takes none.
func EscalateIn(dir, command string) Turn {
	return act(func(b toolbox) toolCall {
		if _, isCodex := b.(responses); isCodex {
			return escalated(object{"cmd": command, "workdir": dir})
		}
		call := b.escalate(command)
		if _, isGemini := b.(gemini); isGemini {
			call.input["dir_path"] = dir
		} else {
			call.input["workdir"] = dir
		}
		return call
	})
}

// Subagent starts one of the harness's own subagents, which follows the script
// that its prompt names. It runs in the background, but OpenCode waits for it.
func Subagent(description, prompt string) Turn {
	return act(func(b toolbox) toolCall { return b.subagent(description, prompt) })
}

// Read reads a file.
func Read(path string) Turn {
	return act(func(b toolbox) toolCall { return b.read(path) })
}

// Write writes a file.
func Write(path, content string) Turn {
	return act(func(b toolbox) toolCall { return b.write(path, content) })
}

// Grep searches the project for lines that match a pattern.
func Grep(pattern string) Turn {
	return act(func(b toolbox) toolCall { return b.grep(pattern) })
}

// Question asks the user to choose among two or more options.
func Question(text string, options ...string) Turn {
	return act(func(b toolbox) toolCall { return b.question(text, options) })
}

// Plan asks Claude Code's user to approve a plan. The two turns write the plan's file, and leave plan mode.
func Plan(text string) (write, present Turn) {
	write = act(func(b toolbox) toolCall {
		claude, _ := b.(anthropic) // other harnesses have no plan file
		return b.write(claude.planFile, text)
	})
	return write, Tool("ExitPlanMode", object{})
}

// Covey calls one of covey's own tools. The arguments may be nil.
func Covey(name string, arguments map[string]any) Turn {
	if arguments == nil {
		arguments = object{}
	}
	return act(func(b toolbox) toolCall { return b.covey(name, arguments) })
}

// Tool calls a tool by the name that the harness gives it.
func Tool(name string, input map[string]any) Turn {
	return act(func(toolbox) toolCall { return toolCall{name, input} })
}

func act(a action) Turn { return Turn{actions: []action{a}} }

// And adds the text and the tool calls of another turn to the same reply.
func (t Turn) And(other Turn) Turn {
	t.text += other.text
	t.actions = slices.Concat(t.actions, other.actions)
	return t
}

// Using sets the reply's usage.
func (t Turn) Using(u Usage) Turn {
	t.usage = &u
	return t
}

// WithID sets the reply's message id, as a relay does that gives all replies the same.
func (t Turn) WithID(id string) Turn {
	t.id = id
	return t
}

// Judged sets the verdict on the reply's tool calls, which is otherwise Safe.
func (t Turn) Judged(v Verdict) Turn {
	t.verdict = v
	return t
}

// After makes the model think for a while before it replies.
func (t Turn) After(delay time.Duration) Turn {
	t.delay = delay
	return t
}

// HeldBy streams the reply's text, and holds the rest until the gate is
// released or the client leaves.
func (t Turn) HeldBy(g *Gate) Turn {
	t.gate = g
	return t
}

// Gate holds replies until it is released. Any number of turns may share one.
type Gate struct {
	released chan struct{}
	once     sync.Once
}

// NewGate returns a closed gate.
func NewGate() *Gate { return &Gate{released: make(chan struct{})} }

// Release opens the gate for good.
func (g *Gate) Release() { g.once.Do(func() { close(g.released) }) }

// An apiError takes the place of a reply.
type apiError struct {
	status  int
	message string
	// appliesTo reports whether a request fails, given the earlier requests for the same turn.
	appliesTo func(r Request, earlier Ledger) bool
	// passes says that a session gets through if it retries often enough.
	passes bool
	// reset, unless zero, makes it that of a quota that is used up until then.
	reset time.Time
}

// Fail answers every request with an API error.
func Fail(status int, message string) Turn {
	return Turn{failure: &apiError{status: status, message: message, appliesTo: func(Request, Ledger) bool { return true }}}
}

// FailFirst answers the first n requests for this turn with an API error. A
// harness's own retries are requests too.
func (t Turn) FailFirst(n, status int, message string) Turn {
	t.failure = &apiError{status: status, message: message, passes: true, appliesTo: func(_ Request, earlier Ledger) bool { return len(earlier) < n }}
	return t
}

// FailFirstSessions answers the first n sessions that reach this turn with an
// API error, however often their harness retries.
func (t Turn) FailFirstSessions(n, status int, message string) Turn {
	t.failure = &apiError{status: status, message: message, appliesTo: func(r Request, earlier Ledger) bool {
		return slices.Index(append(earlier.Sessions(), r.Session), r.Session) < n
	}}
	return t
}
