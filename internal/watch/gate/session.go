package gate

import (
	"cmp"
	"context"
	"reflect"
	"sync"
	"time"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/policy/guard"
	"covey/internal/store"
)

// session is what the gate keeps of a watched session with its subagents.
type session struct {
	id, harness string

	// reading is held while the session's settings or transcripts are read, and guards the fields below it. Take it before the gate's mutex.
	reading sync.Mutex
	env     model.Env
	// dir is where the session was first seen. It does not leave its project's guard by changing directory.
	dir string
	// fingerprint is that of the settings as they were at checkedAt.
	fingerprint string
	checkedAt   time.Time
	// isCounted says that the calls which the store had are counted.
	isCounted   bool
	transcripts map[string]*transcript // by run id, or by source where that is not known

	// recounted is the store's usage of each run as upkeep last counted it, at recountedAt. Only upkeep touches them.
	recounted   map[string]model.Usage
	recountedAt time.Time

	// The gate's mutex guards the rest.
	tree *guard.Tree
	// stored is the tree's record as the store has it.
	stored   guard.Record
	settings model.Guard
	// problem is why the settings cannot be read.
	problem string
	// seenAt is the time of the latest checkpoint, and keptAt when the session was last known to be needed.
	seenAt, keptAt time.Time
	gaps           []string
	cannotHold     bool
	// lacksTranscript says that a transcript was waited for in vain.
	lacksTranscript bool
	hold            *hold
	// held is the number of calls that wait.
	held int
}

// sessionOf returns the session of a run, under the guard that the store has for it.
func (g *Gate) sessionOf(ctx context.Context, harnessName, runID string) *session {
	g.mu.Lock()
	if s := g.sessions[runID]; s != nil {
		s.keptAt = time.Now()
		g.mu.Unlock()
		return s
	}
	g.mu.Unlock()
	record, err := g.config.Store.Guard(ctx, runID)
	g.warn(ctx, err)

	g.mu.Lock()
	defer g.mu.Unlock()
	if g.sessions[runID] == nil {
		g.sessions[runID] = &session{
			id: runID, harness: harnessName, transcripts: map[string]*transcript{}, recounted: map[string]model.Usage{},
			tree: guard.NewTree(runID, record), stored: record, keptAt: time.Now(),
		}
	}
	return g.sessions[runID]
}

func (s *session) noteCheckpoint(at model.Checkpoint, now time.Time) {
	s.seenAt = now
	if at.Stage.PrecedesCall() {
		s.cannotHold = at.MaxHold == 0
	}
	if len(at.Gaps) > 0 || at.Stage == model.StagePrompt {
		s.gaps = at.Gaps
	}
}

// saveLocked stores a session's record if that has changed.
func (g *Gate) saveLocked(s *session) {
	record := s.tree.Record
	if !record.Guard.IsSet() {
		record.Subagents = 0 // they count for nothing, and need no write
	}
	if !reflect.DeepEqual(record, s.stored) {
		s.stored = record
		g.journal.Add(func(tx *store.Tx) { tx.PutGuard(s.id, record) })
	}
}

// followSettings brings a session's guard up to date with the files, which it reads only if they have changed.
// An empty env or dir leaves the session's own.
func (g *Gate) followSettings(ctx context.Context, s *session, env model.Env, dir string) {
	s.reading.Lock()
	defer s.reading.Unlock()
	if len(env) > 0 {
		s.env = env
	}
	s.dir = cmp.Or(s.dir, dir)

	now := time.Now()
	if fingerprint := (config.Loader{}).Fingerprint(s.env, s.dir); fingerprint != s.fingerprint || s.checkedAt.IsZero() {
		s.fingerprint = fingerprint
		g.RefreshDay(ctx)
		settings, err := config.Loader{Harnesses: g.config.Harnesses}.Load(s.env, s.dir)
		changed := g.applySettings(s, settings, err, within(config.SettingsTime(s.env, s.dir), s.checkedAt, now))
		s.isCounted = s.isCounted && !changed
	}
	s.checkedAt = now
	if !s.isCounted {
		s.isCounted = g.countStored(ctx, s, map[string]model.Usage{})
	}
}

// applySettings reports whether the session's guard has changed. Settings that cannot be read never lift a guard.
func (g *Gate) applySettings(s *session, settings *config.Settings, err error, setAt time.Time) (changed bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	user := cmp.Or(s.tree.User, g.fallback)
	if err == nil {
		s.settings, user, s.problem = settings.Guard, settings.UserGuard, ""
	} else {
		s.settings, s.problem = cmp.Or(s.settings, s.tree.Guard, g.fallback), err.Error()
	}
	changed = s.tree.Apply(s.settings, user, setAt)
	g.saveLocked(s)
	g.announceLocked()
	return changed
}

// within returns a file's time, as far as it can be true: a file keeps its time when it is moved, and a clock can be wrong.
func within(written, earliest, latest time.Time) time.Time {
	switch {
	case written.After(latest):
		return latest
	case written.Before(earliest):
		return earliest
	}
	return written
}
