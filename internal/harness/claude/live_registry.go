package claude

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/proc"
	"covey/internal/sys/safefile"
)

// maxRegistrationSize is far more than a registration takes.
const maxRegistrationSize = 1 << 20

var _ harness.Registry = (*Harness)(nil)

// registration is sessions/<pid>.json. It outlives a process that was killed.
type registration struct {
	PID       int    `json:"pid"`
	ProcStart string `json:"procStart"`
	StartedAt int64  `json:"startedAt"`
	SessionID string `json:"sessionId"`
	Cwd       string `json:"cwd"`

	// InboxPath is the socket on which the session takes messages.
	InboxPath string `json:"messagingSocketPath"`

	// JobID is set for a session that runs in the background, as after "claude --bg".
	JobID string `json:"jobId"`

	Name       string `json:"name"`
	NameSource string `json:"nameSource"`

	Status          string `json:"status"`
	WaitingFor      string `json:"waitingFor"`
	StatusUpdatedAt int64  `json:"statusUpdatedAt"`
}

// registrationCache remembers the last whole reading of each file, by folder and
// pid, since Claude Code rewrites the files in place.
type registrationCache struct {
	mu   sync.Mutex
	last map[string]map[int]registration
}

func registryFolder(env model.Env) string { return filepath.Join(configFolder(env), "sessions") }

// RegistryFolders implements harness.Registry.
func (*Harness) RegistryFolders(env model.Env) []string { return []string{registryFolder(env)} }

// LiveSessions implements harness.Registry.
func (h *Harness) LiveSessions(_ context.Context, env model.Env) (sessions []harness.LiveSession) {
	for _, r := range h.registrations.read(registryFolder(env)) {
		sessions = append(sessions, r.liveSession())
	}
	return sessions
}

// read returns the registrations in a folder whose processes are alive.
func (known *registrationCache) read(folder string) (all []registration) {
	known.mu.Lock()
	defer known.mu.Unlock()

	live := map[int]registration{}
	files, _ := os.ReadDir(folder) // without the folder there are no sessions
	for _, file := range files {
		stem, isJSON := strings.CutSuffix(file.Name(), ".json")
		pid, err := strconv.Atoi(stem)
		if !isJSON || err != nil || pid <= 0 {
			continue
		}
		process, alive := proc.Lookup(pid)
		if !alive {
			continue
		}
		r, whole := readRegistration(filepath.Join(folder, file.Name()))
		if !whole {
			r = known.last[folder][pid]
		}
		if r.PID == pid && r.belongsTo(process) {
			live[pid] = r
			all = append(all, r)
		}
	}
	if known.last == nil {
		known.last = map[string]map[int]registration{}
	}
	known.last[folder] = live
	return all
}

// readRegistration gives a writer that is at work a moment to finish.
func readRegistration(path string) (r registration, whole bool) {
	const (
		attempts = 5
		interval = 2 * time.Millisecond
		// writeWindow is how long after its last change a file may be in the middle of a write.
		writeWindow = time.Second
	)
	for range attempts {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxRegistrationSize {
			break
		}
		if data, err := safefile.Read(path, safefile.MaxForeignSize); err == nil && decode(data, &r) == nil {
			return r, r.SessionID != ""
		}
		if time.Since(info.ModTime()) > writeWindow {
			break
		}
		time.Sleep(interval)
	}
	return r, false
}

// belongsTo tells the process that registered from a later one with its pid.
func (r registration) belongsTo(process proc.Info) bool {
	if r.ProcStart != "" && runtime.GOOS == "linux" {
		return r.ProcStart == process.StartToken
	}
	// Elsewhere procStart has no known form, but a process starts before it registers. The slack is for a coarse clock.
	const slack = 2 * time.Second
	return process.Started.Before(time.UnixMilli(r.StartedAt).Add(slack))
}

func (r registration) liveSession() harness.LiveSession {
	s := harness.LiveSession{
		Ref: ref(r.SessionID, ""), PID: r.PID, Cwd: r.Cwd, CoversSubagents: true,
		Sign: model.Sign{Source: model.SourceRegistry, Time: time.UnixMilli(cmp.Or(r.StatusUpdatedAt, r.StartedAt)).UTC()},
	}
	if r.JobID != "" {
		s.Job, s.Attach = r.JobID, []string{Name, "attach", r.JobID}
	}
	// A derived name is the folder's and a number, which says less than the first prompt.
	if r.NameSource != "derived" {
		s.Title = harness.Label(r.Name)
	}
	switch r.Status {
	case "idle":
		s.Sign.Status = model.StatusIdle
	case "busy":
		s.Sign.Status = model.StatusRunning
	case "waiting":
		s.Sign.Status, s.Sign.Reason = model.StatusBlocked, harness.Label(r.WaitingFor)
	}
	return s
}
