package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonl"
	"covey/internal/harness/format/lines"
	"covey/internal/model"
	"covey/internal/sys/proc"
)

var _ harness.Registry = (*Harness)(nil)

// registry caches what is known of one Codex home between calls of LiveSessions.
type registry struct {
	home string

	mu      sync.Mutex
	daemon  threadCache
	headers map[string]threadHeader // of the threads that only a lock shows
	tails   map[string]threadTail
}

// threadTail caches what the end of a thread's rollout says, for as long as that keeps its size.
type threadTail struct {
	path string
	size int64
	ask  *model.Ask
}

// threadHeader is what the first line of a rollout says.
type threadHeader struct{ parent, cwd string }

// RegistryFolders implements harness.Registry. A change of status shows in no folder.
func (*Harness) RegistryFolders(env model.Env) []string {
	return []string{filepath.Join(homeOf(env), locksFolder), filepath.Join(homeOf(env), controlFolder)}
}

// LiveSessions implements harness.Registry. The shared daemon keeps a thread for a while after its TUI has gone.
func (h *Harness) LiveSessions(ctx context.Context, env model.Env) []harness.LiveSession {
	home := homeOf(env)
	locks := lockFiles(home)
	if len(locks) == 0 {
		return nil
	}
	stored, _ := h.registries.LoadOrStore(home, &registry{home: home, headers: map[string]threadHeader{}, tails: map[string]threadTail{}})
	return stored.(*registry).liveSessions(ctx, locks)
}

func (r *registry) liveSessions(ctx context.Context, locks map[string]lockFile) (all []harness.LiveSession) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.tails, func(id string, _ threadTail) bool { return locks[id] == "" })
	for _, thread := range r.daemon.list(ctx, r.home, locks) {
		delete(locks, thread.ID)
		if thread.Ephemeral {
			continue
		}
		session := thread.liveSession(r.daemon.pid, time.Now())
		if session.Sign.Status == model.StatusIdle {
			r.blockIfUnansweredLocked(&session, thread.Path, model.SourceDaemon)
		}
		all = append(all, session)
	}
	if len(locks) > 0 {
		all = append(all, r.sessionsOfHoldersLocked(lockHolders(locks))...)
	}
	slices.SortFunc(all, func(a, b harness.LiveSession) int { return strings.Compare(a.Key, b.Key) })
	return all
}

// sessionsOfHoldersLocked describes threads by their holders, among which is a daemon that does not answer.
func (r *registry) sessionsOfHoldersLocked(holders map[string]int) (all []harness.LiveSession) {
	maps.DeleteFunc(r.headers, func(id string, _ threadHeader) bool {
		_, held := holders[id]
		return !held
	})
	daemon := daemonPID(r.home)
	for id, pid := range holders {
		path := currentRollout(r.home, id)
		if r.headers[id] == (threadHeader{}) {
			r.headers[id] = headerIn(path)
		}
		header := r.headers[id]
		session := harness.LiveSession{
			Ref: ref(id), Parent: ref(header.parent), PID: pid, Shared: pid != 0 && pid == daemon,
			Cwd: cmp.Or(header.cwd, proc.Cwd(pid)), Sign: model.Sign{Source: model.SourceProcess, Time: time.Now()}, Transcript: path,
		}
		r.blockIfUnansweredLocked(&session, path, model.SourceRegistry)
		all = append(all, session)
	}
	return all
}

// blockIfUnansweredLocked marks a thread that has ended its turn on an async message. Codex itself calls it idle.
func (r *registry) blockIfUnansweredLocked(s *harness.LiveSession, rollout string, source model.Source) {
	info, err := os.Stat(rollout)
	if err != nil || s.Parent.Key != "" {
		return
	}
	tail := r.tails[s.Key]
	if tail.path != rollout || tail.size != info.Size() {
		tail = threadTail{rollout, info.Size(), unansweredAsk(rollout)}
		r.tails[s.Key] = tail
	}
	if tail.ask != nil {
		s.Sign.Source, s.Sign.Status, s.Sign.Reason = source, model.StatusBlocked, tail.ask.Reason()
	}
}

// daemonPID returns the pid that the shared daemon last wrote down, or zero.
func daemonPID(home string) int {
	var record struct{ PID int }
	data, err := os.ReadFile(filepath.Join(home, "app-server-daemon", "daemon.pid"))
	if err != nil || json.Unmarshal(data, &record) != nil {
		return 0
	}
	return record.PID
}

func headerIn(path string) threadHeader {
	file, err := os.Open(path)
	if err != nil {
		return threadHeader{}
	}
	defer file.Close()
	r := rollout{path: path}
	line, err := lines.NewReader(file, jsonl.MaxLine).Next()
	if err != nil || r.Add(line, 1) != nil {
		return threadHeader{}
	}
	return threadHeader{parent: r.Parent, cwd: r.Cwd}
}
