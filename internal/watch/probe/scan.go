// Package probe finds the harness processes and the sessions that are alive on
// the machine, and decides their status from signs. It keeps nothing on disk
// and needs no daemon.
package probe

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/proc"
	"covey/internal/sys/tmux"
)

// Scanner takes snapshots of the machine. What it keeps between scans only saves work and breaks ties.
type Scanner struct {
	Harnesses []harness.Harness
	// Env is where to find tmux.
	Env model.Env
	// Quick skips all transcripts, and the screens of the sessions that a registry says are not blocked.
	Quick bool

	// commands caches the command lines that have been parsed.
	commands map[processID]command
	// lastClients holds the process that each shared session was last matched with, by session key.
	lastClients map[string]processID
}

// Snapshot is what one scan found.
type Snapshot struct {
	Processes []*Process
	Panes     []tmux.Pane
	Sessions  []*harness.LiveSession
	// Servers are the pids of the harnesses' shared daemons and servers.
	Servers []int
}

// Scan reads the process table, the registries that some environments locate, and the harnesses'
// panes on those environments' tmux servers. With an error, it still returns all else that it saw.
func (s *Scanner) Scan(ctx context.Context, envs []model.Env) (*Snapshot, error) {
	snapshot := new(Snapshot)
	snapshot.Processes, snapshot.Servers = s.findProcesses(proc.Snapshot(), proc.Args)
	snapshot.Sessions = s.listSessions(ctx, envs)
	snapshot.matchByPID()

	var err error
	if len(snapshot.Processes) > 0 || !s.Quick {
		for _, socket := range tmuxSockets(envs) {
			err = errors.Join(err, s.readPanes(ctx, tmux.Server{Socket: socket, Env: s.Env}, snapshot))
		}
	}
	s.matchShared(snapshot)
	snapshot.matchTabs()
	return snapshot, err
}

func tmuxSockets(envs []model.Env) []string {
	var sockets []string
	for _, env := range envs {
		if socket := tmux.Socket(env); !slices.Contains(sockets, socket) {
			sockets = append(sockets, socket)
		}
	}
	return sockets
}

// listSessions reads each registry once, however many environments locate it.
func (s *Scanner) listSessions(ctx context.Context, envs []model.Env) []*harness.LiveSession {
	var sessions []*harness.LiveSession
	for _, registry := range harness.All[harness.Registry](s.Harnesses) {
		isRead := map[string]bool{}
		for _, env := range envs {
			folders := strings.Join(registry.RegistryFolders(env), "\x00")
			if isRead[folders] {
				continue
			}
			isRead[folders] = true
			var live []harness.LiveSession
			harness.Contained(func() { live = registry.LiveSessions(ctx, env) })()
			for _, session := range live {
				session.Registry, session.Env = registry, env
				if session.Transcript != "" && session.Parent.Key != "" && !s.Quick {
					harness.Contained(func() { session.Sign = readTranscriptSign(ctx, session) })()
				}
				sessions = append(sessions, &session)
			}
		}
	}
	return sessions
}

// readTranscriptSign is for a subagent that nothing else shows at work.
func readTranscriptSign(ctx context.Context, live harness.LiveSession) model.Sign {
	sign := live.Sign
	historian, ok := live.Registry.(harness.Historian)
	if !ok {
		return sign
	}
	_ = historian.Read(ctx, live.Transcript, nil, func(chunk harness.Chunk) error { // what it can read is of use
		for _, session := range chunk.Sessions {
			if session.Key == live.Key {
				sign = TranscriptSign(session.Turn)
			}
		}
		return nil
	})
	return sign
}

// readPanes gives the processes on one tmux server their panes and screens.
func (s *Scanner) readPanes(ctx context.Context, server tmux.Server, snapshot *Snapshot) error {
	panes, err := server.Panes(ctx, "")
	snapshot.Panes = append(snapshot.Panes, panes...)

	var paneIDs []string
	var toRead []*Process
	for _, pane := range panes {
		i := slices.IndexFunc(snapshot.Processes, func(p *Process) bool { return p.Pane == nil && p.isShownIn(pane) })
		if i < 0 {
			continue
		}
		process := snapshot.Processes[i]
		process.Pane = &pane
		process.Cwd = cmp.Or(process.Cwd, pane.Cwd)
		if s.needsScreen(process) {
			paneIDs = append(paneIDs, pane.ID)
			toRead = append(toRead, process)
		}
	}

	now := time.Now()
	screens := server.Capture(ctx, paneIDs...)
	for _, process := range toRead {
		if screen, ok := screens[process.Pane.ID]; ok {
			process.Screen = harness.ReadScreen(process.Harness, screen, process.Pane.Title)
			process.CapturedAt = now
		}
	}
	return err
}

func (s *Scanner) needsScreen(p *Process) bool {
	if p.Program.Mode != harness.ModeInteractive {
		return false
	}
	if !s.Quick || p.Session == nil {
		return true
	}
	status := p.Session.Sign.Status
	return status == "" || status == model.StatusBlocked
}
