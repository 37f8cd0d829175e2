package probe

import (
	"path/filepath"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/keeper"
	"covey/internal/sys/proc"
	"covey/internal/sys/tmux"
)

// Agent is a harness's program, together with its launchers.
type Agent struct {
	harness.Observer
	harness.Program
	Process proc.Info
	// PIDs are the process's and those of the programs that it merely launched.
	PIDs []int
	Cwd  string
	// Subagents are the headless agents among its descendants.
	Subagents []model.Subagent

	// Pane is nil outside tmux.
	Pane   *tmux.Pane
	Screen harness.Screen
	// Captured is zero if the screen was not read.
	Captured time.Time

	// Session is nil unless a registry shows it. Ambiguous says that it may be any of several.
	Session   *harness.LiveSession
	Ambiguous bool

	args      []string
	ancestors []int
	nested    bool
}

// process tells a process from a later one with its pid, and from the program that it was before an exec.
type process struct {
	pid         int
	start, name string
}

func identify(info proc.Info) process { return process{info.PID, info.StartToken, info.Name} }

// program is what a process's command line shows.
type program struct {
	observer harness.Observer // nil if it is no harness's
	harness.Program
	args []string
}

// settlingTime is how long a new process may still change its command line.
const settlingTime = 5 * time.Second

// findAgents walks a process table. It leaves out all below a shared daemon, covey's own included.
func (s *Scanner) findAgents(table proc.Table, args func(pid int) []string) []*Agent {
	var agents []*Agent
	programs, seen := map[process]program{}, map[int]bool{}
	var walk func(info proc.Info, ancestors []int, outer []*Agent)
	walk = func(info proc.Info, ancestors []int, outer []*Agent) {
		if seen[info.PID] {
			return
		}
		seen[info.PID] = true
		p, known := s.programs[identify(info)]
		if !known {
			p = s.recognize(args(info.PID))
		}
		if time.Since(info.Started) > settlingTime {
			programs[identify(info)] = p
		}
		switch {
		case p.Mode == harness.ModeService:
			return
		case p.observer == nil:
		case len(outer) > 0 && outer[len(outer)-1].launched(p):
			outer[len(outer)-1].PIDs = append(outer[len(outer)-1].PIDs, info.PID)
		default:
			agent := &Agent{
				Observer: p.observer, Program: p.Program, Process: info, PIDs: []int{info.PID}, Cwd: proc.Cwd(info.PID),
				args: p.args, ancestors: slices.Clone(ancestors), nested: len(outer) > 0,
			}
			if p.Mode == harness.ModeHeadless || p.SessionID != "" {
				for _, parent := range outer {
					parent.Subagents = append(parent.Subagents, model.Subagent{PID: info.PID, SessionID: p.SessionID})
				}
			}
			agents, outer = append(agents, agent), append(slices.Clip(outer), agent)
		}
		for _, child := range table[info.PID] {
			walk(child, append(ancestors, info.PID), outer)
		}
	}
	for _, root := range table.Roots() {
		walk(root, nil, nil)
	}
	s.programs = programs
	return agents
}

func (s *Scanner) recognize(args []string) program {
	if keeper.IsKeeper(args) || len(args) == 3 && filepath.Base(args[0]) == "covey" && args[1] == "daemon" {
		return program{Program: harness.Program{Mode: harness.ModeService}}
	}
	for _, observer := range harness.All[harness.Observer](s.Harnesses) {
		if p, ok := observer.Recognize(args); ok {
			return program{observer, p, args}
		}
	}
	return program{}
}

// launched reports whether the agent is a mere launcher of a descendant, to which it passed its own arguments.
func (a *Agent) launched(inner program) bool {
	if inner.observer != a.Observer || inner.Program != a.Program {
		return false
	}
	// Either may be a script, after its interpreter.
	for _, skip := range [][2]int{{1, 1}, {2, 1}, {1, 2}, {2, 2}} {
		if len(a.args) >= skip[0] && len(inner.args) >= skip[1] && slices.Equal(a.args[skip[0]:], inner.args[skip[1]:]) &&
			(skip[0] == 1 || isNamed(a.args[1], a)) && (skip[1] == 1 || isNamed(inner.args[1], a)) {
			return true
		}
	}
	return a.Mode == harness.ModeInteractive // of the same session, whatever a wrapper has added
}

func isNamed(path string, a *Agent) bool {
	_, ok := a.Recognize([]string{"node", path})
	return ok
}

// isIn reports whether the agent is the one that a pane shows.
func (a *Agent) isIn(pane tmux.Pane) bool {
	inBackground := a.Process.Terminal != 0 && !a.Process.Foreground
	return !a.nested && !inBackground && (pane.PID == a.Process.PID || slices.Contains(a.ancestors, pane.PID))
}

// Evidence returns what the snapshot has found of the agent.
func (a *Agent) Evidence() Evidence {
	var e Evidence
	if !a.Captured.IsZero() {
		reason := a.Screen.Reason
		if a.Screen.From != "" && a.Screen.From != a.Member && a.Screen.Status == model.StatusBlocked {
			reason = a.Screen.From + ": " + reason
		}
		e.Signs = append(e.Signs, model.Sign{Source: model.SourceScreen, Status: a.Screen.Status, Reason: reason, Time: a.Captured})
	}
	if len(a.Subagents) > 0 {
		e.Subagents = append(e.Subagents, Subagent{Sign: model.Sign{Source: model.SourceProcess, Status: model.StatusRunning}})
	}
	return e
}
