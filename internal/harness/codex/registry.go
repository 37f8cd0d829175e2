package codex

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/proc"
)

var _ harness.Registry = (*Harness)(nil)

// registry is what is remembered of one Codex home from one look to the next.
type registry struct {
	home string

	mu      sync.Mutex
	daemon  daemonWatch
	headers map[string]threadHeader // of the threads that only a lock shows
}

// threadHeader is what the first line of a rollout says.
type threadHeader struct{ path, parent, cwd string }

func homeOf(env model.Env) string { return env.Folder(homeVariable, ".codex") }

// RegistryFolders implements harness.Registry. A change of status shows in no folder.
func (*Harness) RegistryFolders(env model.Env) []string {
	return []string{filepath.Join(homeOf(env), locksFolder), filepath.Join(homeOf(env), controlFolder)}
}

// Sightings implements harness.Registry. The shared daemon keeps a thread for a while after its TUI has gone.
func (h *Harness) Sightings(ctx context.Context, env model.Env) []harness.Sighting {
	home := homeOf(env)
	locks := lockFiles(home)
	if len(locks) == 0 {
		return nil
	}
	stored, _ := h.registries.LoadOrStore(home, &registry{home: home})
	return stored.(*registry).sightings(ctx, locks)
}

func (r *registry) sightings(ctx context.Context, locks map[string]lockFile) (all []harness.Sighting) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, thread := range r.daemon.look(ctx, r.home, locks) {
		delete(locks, thread.ID)
		if !thread.Ephemeral {
			all = append(all, thread.sighting(r.daemon.pid, time.Now()))
		}
	}
	if len(locks) > 0 {
		all = append(all, r.lockSightings(lockHolders(locks))...)
	}
	slices.SortFunc(all, func(a, b harness.Sighting) int { return strings.Compare(a.Key, b.Key) })
	return all
}

// lockSightings describes threads by their holders, among which is a daemon that does not answer.
func (r *registry) lockSightings(holders map[string]int) (all []harness.Sighting) {
	if r.headers == nil {
		r.headers = map[string]threadHeader{}
	}
	maps.DeleteFunc(r.headers, func(id string, _ threadHeader) bool { _, held := holders[id]; return !held })
	daemon := daemonPID(r.home)
	for id, pid := range holders {
		if r.headers[id] == (threadHeader{}) {
			r.headers[id] = readHeader(r.home, id)
		}
		header := r.headers[id]
		all = append(all, harness.Sighting{
			Ref: ref(id), Parent: ref(header.parent), PID: pid, Shared: pid != 0 && pid == daemon,
			Cwd: cmp.Or(header.cwd, proc.Cwd(pid)), Sign: model.Sign{Source: model.SourceProcess, Time: time.Now()}, Transcript: header.path,
		})
	}
	return all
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

// readHeader finds a thread's rollout by the date in its id. There is none before the first turn.
func readHeader(home, id string) threadHeader {
	created := time.Unix(timeOfID(id).UnixTime())
	// The folder has the date in the time zone of Codex, which may not be covey's.
	for _, days := range []int{0, -1, 1} {
		dir := filepath.Join(home, "sessions", created.AddDate(0, 0, days).Format("2006/01/02"))
		if names, _ := fs.Glob(os.DirFS(dir), "rollout-*-"+id+".jsonl"); len(names) > 0 {
			path := filepath.Join(dir, names[0])
			header := headerIn(path)
			if header != (threadHeader{}) {
				header.path = path
			}
			return header
		}
	}
	return threadHeader{}
}

func headerIn(path string) threadHeader {
	file, err := os.Open(path)
	if err != nil {
		return threadHeader{}
	}
	defer file.Close()
	r := rollout{path: path}
	if line, err := bufio.NewReader(file).ReadBytes('\n'); err != nil || r.Add(line, 1) != nil {
		return threadHeader{}
	}
	return threadHeader{parent: r.Parent, cwd: r.Cwd}
}
