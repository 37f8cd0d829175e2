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

// Process is a running program of a harness. A launcher and the program that it starts count as one.
type Process struct {
	Harness harness.Observer
	Program harness.Program
	// Info describes the outermost launcher. PIDs has its pid, and those of the programs that it launched.
	Info proc.Info
	PIDs []int
	Cwd  string
	// Subagents are the headless harness processes among its descendants.
	Subagents []model.Subagent

	// Pane is nil outside tmux.
	Pane   *tmux.Pane
	Screen harness.Screen
	// CapturedAt is zero if the screen was not read.
	CapturedAt time.Time

	// Session is nil unless a registry lists it. Ambiguous says that it may be any of several.
	Session   *harness.LiveSession
	Ambiguous bool

	args      []string
	ancestors []int
	// nested says that it descends from another harness process.
	nested bool
}

// processID tells a process from a later one with its pid, and from the program that it was before an exec.
type processID struct {
	pid         int
	start, name string
}

func idOf(info proc.Info) processID { return processID{info.PID, info.StartToken, info.Name} }

// command is a parsed command line.
type command struct {
	harness harness.Observer // nil if it is no harness's
	program harness.Program
	args    []string
}

// startupTime is how long a new process may still change its command line.
const startupTime = 5 * time.Second

// findProcesses walks a process table. It leaves out all below a shared daemon, covey's own included.
func (s *Scanner) findProcesses(table proc.Table, argsOf func(pid int) []string) (found []*Process, servers []int) {
	commands := map[processID]command{}
	visited := map[int]bool{}

	// outer holds the harness processes among the ancestors, the nearest last.
	var walk func(info proc.Info, ancestors []int, outer []*Process)
	walk = func(info proc.Info, ancestors []int, outer []*Process) {
		if visited[info.PID] {
			return
		}
		visited[info.PID] = true

		cmd, isCached := s.commands[idOf(info)]
		if !isCached {
			cmd = s.parseCommand(argsOf(info.PID))
		}
		if time.Since(info.Started) > startupTime {
			commands[idOf(info)] = cmd
		}

		switch {
		case cmd.program.Mode == harness.ModeService:
			if cmd.harness != nil {
				servers = append(servers, info.PID)
			}
			return
		case cmd.harness == nil:
		case len(outer) > 0 && outer[len(outer)-1].isLauncherOf(cmd):
			launcher := outer[len(outer)-1]
			launcher.PIDs = append(launcher.PIDs, info.PID)
		default:
			process := newProcess(info, cmd, ancestors, outer)
			found = append(found, process)
			outer = append(slices.Clip(outer), process)
		}
		for _, child := range table[info.PID] {
			walk(child, append(ancestors, info.PID), outer)
		}
	}
	for _, root := range table.Roots() {
		walk(root, nil, nil)
	}
	s.commands = commands
	return found, servers
}

// newProcess describes a process and, if it is a subagent, lists it in the outer ones.
func newProcess(info proc.Info, cmd command, ancestors []int, outer []*Process) *Process {
	if cmd.program.Mode == harness.ModeHeadless || cmd.program.SessionID != "" {
		for _, parent := range outer {
			parent.Subagents = append(parent.Subagents, model.Subagent{PID: info.PID, SessionID: cmd.program.SessionID})
		}
	}
	return &Process{
		Harness:   cmd.harness,
		Program:   cmd.program,
		Info:      info,
		PIDs:      []int{info.PID},
		Cwd:       proc.Cwd(info.PID),
		args:      cmd.args,
		ancestors: slices.Clone(ancestors),
		nested:    len(outer) > 0,
	}
}

func (s *Scanner) parseCommand(args []string) command {
	isCoveyDaemon := len(args) == 3 && filepath.Base(args[0]) == "covey" && args[1] == "daemon"
	if isCoveyDaemon || keeper.IsKeeper(args) {
		return command{program: harness.Program{Mode: harness.ModeService}}
	}
	for _, observer := range harness.All[harness.Observer](s.Harnesses) {
		if program, ok := observer.Recognize(args); ok {
			return command{harness: observer, program: program, args: args}
		}
	}
	return command{}
}

// isLauncherOf reports whether the process has only passed its own arguments on to a descendant.
func (p *Process) isLauncherOf(inner command) bool {
	if inner.harness != p.Harness || inner.program != p.Program {
		return false
	}
	if p.Program.Mode == harness.ModeInteractive {
		return true // it is the same session, whatever a wrapper has added
	}
	for _, outerArgs := range p.possibleArguments(p.args) {
		for _, innerArgs := range p.possibleArguments(inner.args) {
			if slices.Equal(outerArgs, innerArgs) {
				return true
			}
		}
	}
	return false
}

// possibleArguments returns what follows the program on a command line. The
// program is the first word, or else the second, as a script after its interpreter.
func (p *Process) possibleArguments(args []string) [][]string {
	possible := [][]string{args[1:]}
	if len(args) < 2 {
		return possible
	}
	if _, isScript := p.Harness.Recognize([]string{"node", args[1]}); isScript {
		possible = append(possible, args[2:])
	}
	return possible
}

// isShownIn reports whether the process is the one that a pane shows.
func (p *Process) isShownIn(pane tmux.Pane) bool {
	inBackground := p.Info.Terminal != 0 && !p.Info.Foreground
	if p.nested || inBackground {
		return false
	}
	return pane.PID == p.Info.PID || slices.Contains(p.ancestors, pane.PID)
}

// ScreenSign returns what the process's screen says. It has no status if the screen was not read.
func (p *Process) ScreenSign() model.Sign {
	sign := model.Sign{Source: model.SourceScreen, Status: p.Screen.Status, Reason: p.Screen.Reason, Time: p.CapturedAt}
	if from := p.Screen.From; from != "" && from != p.Program.Member {
		return SubagentSign(from, sign)
	}
	return sign
}

// SubagentSigns returns a sign for each headless subagent, which is at work for as long as it exists.
func (p *Process) SubagentSigns() []model.Sign {
	return slices.Repeat([]model.Sign{{Source: model.SourceProcess, Status: model.StatusRunning}}, len(p.Subagents))
}
