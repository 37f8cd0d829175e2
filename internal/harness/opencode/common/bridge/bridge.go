// Package bridge reaches the OpenCode processes that have covey's plugin. Each
// lists its sessions in a file, and serves a socket, in one private folder.
package bridge

import (
	"cmp"
	"context"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/model"
)

const (
	// pluginLoadTimeout is how long a new daemon waits for a plugin that may still be loading.
	pluginLoadTimeout = 5 * time.Second
	connectInterval   = 100 * time.Millisecond
)

// Listing is what the plugins of both versions write of a session that their process has used or shows.
type Listing struct {
	ID        string `json:"id"`
	ParentID  string `json:"parentID"`
	Directory string `json:"directory"`
	Title     string `json:"title"`
	Busy      bool   `json:"busy"`
	// Since is when it last began or ceased to work or to wait there, and zero if it never has.
	Since record.Millis `json:"since"`
	// RetryAt is when it will try a failed model call again, if it has slept for that since Since.
	RetryAt record.Millis `json:"retryAt"`
	// OnScreen marks the session in view and its ancestors.
	OnScreen bool `json:"onScreen"`
	// Delegates says that it has called one of covey's tools, or has had workers.
	Delegates bool `json:"delegates"`
	// Worker marks a subagent that covey has started.
	Worker bool `json:"worker"`
}

// Session is a session in one process.
type Session struct {
	Listing
	// Asks are the requests that wait, the oldest first.
	Asks []model.Ask
	PID  int
	// Viewer is the TUI that has the session as a tab, if that is another process.
	Viewer int
	// Attach is the command line that shows the session, if its process goes on with no screen.
	Attach []string
	// Client calls the process, in the session's directory.
	Client   common.Client
	Controls Controls
}

// Controls act on one session, in the way of its version.
type Controls interface {
	// Answer reports false if the ask no longer waits.
	Answer(ctx context.Context, ask model.Ask, answer model.Answer) (bool, error)
	// Send gives it a message as a person would, be it idle or busy.
	Send(ctx context.Context, message string) error
	// Interrupt ends its turn, if one is under way, and closes its dialogs.
	Interrupt(ctx context.Context) error
	// Terminals lists the TUIs that may be screens of the session's process.
	Terminals(ctx context.Context) []Terminal
}

// Source lists the sessions of one version's processes, given the folder of their files.
type Source func(ctx context.Context, dir string) []Session

// Bridge reaches the sessions of some sources. It is a harness's Registry, Responder, Host and Steerer.
type Bridge struct {
	// Created is when it began to look. Connect waits for a plugin only soon after.
	Created time.Time
	sources []Source
}

// New returns a bridge.
func New(sources ...Source) *Bridge { return &Bridge{Created: time.Now(), sources: sources} }

// rank says how likely it is that the process has the session's live state.
func (s Listing) rank() int {
	switch {
	case s.Busy:
		return 2
	case s.OnScreen:
		return 1
	}
	return 0
}

// sessions lists the sessions of all processes, the highest rank first.
// Processes share their database, but only one has a session's live state.
func (b *Bridge) sessions(ctx context.Context, env model.Env) (all []Session) {
	dir := Dir(env)
	for _, source := range b.sources {
		all = append(all, source(ctx, dir)...)
	}
	slices.SortStableFunc(all, func(x, y Session) int {
		return cmp.Or(y.rank()-x.rank(), cmp.Compare(y.Since, x.Since))
	})
	return all
}

// Find looks once for a session, in the process that holds it.
func (b *Bridge) Find(ctx context.Context, env model.Env, sessionID string) (Session, bool) {
	for _, s := range b.sessions(ctx, env) {
		if s.ID == sessionID {
			return s, true
		}
	}
	return Session{}, false
}

// Connect is like Find, but says what to do if no process holds the session.
func (b *Bridge) Connect(ctx context.Context, env model.Env, sessionID string) (Session, error) {
	for {
		if s, ok := b.Find(ctx, env, sessionID); ok {
			return s, nil
		}
		if ctx.Err() != nil {
			return Session{}, ctx.Err()
		}
		if time.Since(b.Created) > pluginLoadTimeout {
			return Session{}, model.Invalid("no running OpenCode with covey's plugin has the session %s open", harness.Quote(sessionID)).
				WithFix("Open the session in OpenCode. If it is open, run `covey setup opencode` and restart OpenCode.")
		}
		select {
		case <-time.After(connectInterval):
		case <-ctx.Done():
		}
	}
}
