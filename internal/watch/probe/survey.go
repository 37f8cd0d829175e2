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

// Scanner looks at the machine. What it remembers between surveys only saves work and settles doubts.
type Scanner struct {
	Harnesses []harness.Harness
	// Env is where to find tmux.
	Env model.Env
	// Thrifty leaves a screen unread if a registry says that its session is not blocked, and all transcripts.
	Thrifty bool

	programs map[process]program
	// owners holds the agent that each shared session was last tied to.
	owners map[string]process
}

// Snapshot is one look at the machine.
type Snapshot struct {
	Agents    []*Agent
	Panes     []tmux.Pane
	Sightings []*harness.LiveSession
}

// Scan takes one snapshot of the processes, asks the registries of some
// places, and reads the agents' panes on those places' tmux servers. With an
// error, it still returns all else that it saw.
func (s *Scanner) Scan(ctx context.Context, places []model.Env) (*Snapshot, error) {
	snapshot := &Snapshot{Agents: s.findAgents(proc.Snapshot(), proc.Args)}
	snapshot.Sightings = s.sight(ctx, places)
	snapshot.tieByProcess()

	var failures error
	var sockets []string
	for _, place := range places {
		if socket := tmux.Socket(place); !slices.Contains(sockets, socket) && (len(snapshot.Agents) > 0 || !s.Thrifty) {
			sockets = append(sockets, socket)
			failures = errors.Join(failures, s.readPanes(ctx, tmux.Server{Socket: socket, Env: s.Env}, snapshot))
		}
	}
	s.tieShared(snapshot)
	return snapshot, failures
}

func (s *Scanner) sight(ctx context.Context, places []model.Env) (sightings []*harness.LiveSession) {
	for _, h := range s.Harnesses {
		registry, ok := h.(harness.Registry)
		if !ok {
			continue
		}
		asked := map[string]bool{}
		for _, place := range places {
			if folders := strings.Join(registry.RegistryFolders(place), "\x00"); !asked[folders] {
				asked[folders] = true
				for _, sighting := range registry.LiveSessions(ctx, place) {
					if sighting.Transcript != "" && sighting.Parent.Key != "" && !s.Thrifty {
						sighting.Sign = readSign(ctx, h, sighting)
					}
					sighting.Registry, sighting.Env = registry, place
					sightings = append(sightings, &sighting)
				}
			}
		}
	}
	return sightings
}

// readSign reads a transcript for a subagent that nothing else shows at work.
func readSign(ctx context.Context, h harness.Harness, sighting harness.LiveSession) model.Sign {
	sign := sighting.Sign
	if historian, ok := h.(harness.Historian); ok {
		_ = historian.Read(ctx, sighting.Transcript, nil, func(chunk harness.Chunk) error { // what it can read is of use
			for _, session := range chunk.Sessions {
				if session.Key == sighting.Key {
					sign = TranscriptSign(session.Turn)
				}
			}
			return nil
		})
	}
	return sign
}

func (s *Scanner) readPanes(ctx context.Context, server tmux.Server, snapshot *Snapshot) error {
	panes, err := server.Panes(ctx, "")
	snapshot.Panes = append(snapshot.Panes, panes...)
	var ids []string
	var shown []*Agent
	for _, pane := range panes {
		i := slices.IndexFunc(snapshot.Agents, func(a *Agent) bool { return a.Pane == nil && a.isIn(pane) })
		if i < 0 {
			continue
		}
		agent := snapshot.Agents[i]
		agent.Pane, agent.Cwd = &pane, cmp.Or(agent.Cwd, pane.Cwd)
		isKnown := agent.Session != nil && agent.Session.Sign.Status != "" && agent.Session.Sign.Status != model.StatusBlocked
		if agent.Mode == harness.ModeInteractive && (!isKnown || !s.Thrifty) {
			ids, shown = append(ids, pane.ID), append(shown, agent)
		}
	}
	now, screens := time.Now(), server.Capture(ctx, ids...)
	for _, agent := range shown {
		if screen, ok := screens[agent.Pane.ID]; ok {
			agent.Screen, agent.Captured = agent.ReadScreen(screen, agent.Pane.Title), now
		}
	}
	return err
}
