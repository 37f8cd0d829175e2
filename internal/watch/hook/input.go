package hook

import (
	"slices"
	"strconv"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/proc"
	"covey/internal/sys/tmux"
	"covey/internal/text"
)

const (
	// maxDetail bounds an ask's command or diff, and a task's description.
	maxDetail = 128 << 10
	// holdMargin is how long before a hook's time limit the gate ends a hold. The hook itself does so half of that later.
	holdMargin = 2 * time.Second

	paneVariable = "TMUX_PANE"
)

// Input is what a harness has given a hook, and where and when that ran.
type Input struct {
	Harness string
	Payload []byte
	// Env has at least the Variables.
	Env model.Env
	// Parent is the process that started the hook.
	Parent int
	Time   time.Time
}

// Variables names all that the daemon needs of a hook's environment. None holds a secret.
func Variables(harnesses []harness.Harness) []string {
	names := slices.Concat(harness.FolderVariables(harnesses), tmux.Variables, []string{paneVariable, harness.HookTimeoutVariable})
	for _, h := range harnesses {
		names = append(names, h.Info().HookVariables...)
	}
	return names
}

// event returns what the input says of a session's status, if anything, within bounds.
func (in Input) event(harnesses []harness.Harness) (model.HookEvent, bool) {
	source, ok := harness.Find[harness.HookSource](harnesses, in.Harness)
	if !ok {
		return model.HookEvent{}, false
	}
	e, err := source.ParseHook(in.Payload, in.Env)
	e.Sign.Time = in.Time.UTC()
	if pane := in.Env.Get(paneVariable); pane != "" && in.Env.Get("TMUX") != "" {
		e.Pane = model.Pane{Socket: tmux.Socket(in.Env), ID: pane}
	}
	if e.PID == 0 {
		e.PID = in.harnessPID()
	}
	if e.Ask != nil {
		e.Ask.Detail = text.Head(e.Ask.Detail, maxDetail)
	}
	if e.Team != nil {
		e.Team.Description = text.Head(e.Team.Description, maxDetail)
	}
	return e, err == nil
}

// checkpoint returns what the input says to the gate, if anything.
func (in Input) checkpoint(harnesses []harness.Harness) (model.Checkpoint, bool) {
	source, ok := harness.Find[harness.GateSource](harnesses, in.Harness)
	if !ok {
		return model.Checkpoint{}, false
	}
	at, ok := source.ParseCheckpoint(in.Payload, in.Env)
	at.MaxHold = model.Duration(in.maxHold())
	if stopper, stopsTurns := source.(harness.TurnStopper); stopsTurns && at.Stage.PrecedesCall() {
		at.Gaps = append(at.Gaps, stopper.Gaps(in.Env, in.harnessPID())...)
	}
	return at, ok
}

// maxHold returns how long the hook can wait at the gate. A harness goes on when a hook times out, so a hold must end before.
func (in Input) maxHold() time.Duration {
	seconds, _ := strconv.Atoi(in.Env.Get(harness.HookTimeoutVariable)) // without it, the hook cannot wait
	return max(time.Duration(seconds)*time.Second-holdMargin, 0)
}

// harnessPID returns the nearest of the hook's ancestors that is not a shell, or else zero.
func (in Input) harnessPID() int {
	for pid := in.Parent; pid > 1; {
		process, alive := proc.Lookup(pid)
		if !alive {
			break
		}
		if argv := proc.Args(pid); len(argv) == 0 || !proc.IsShell(argv[0]) {
			return pid
		}
		pid = process.Parent
	}
	return 0
}
