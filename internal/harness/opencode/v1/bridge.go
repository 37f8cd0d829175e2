package v1

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/model"
	"covey/internal/sys/statedir"
)

const (
	// longestLiveDir leaves room for "/PID.tui.sock" in a socket's path.
	longestLiveDir = 83
	// pluginLoadTimeout is how long a new daemon waits for a plugin that may still be loading.
	pluginLoadTimeout = 5 * time.Second
	connectInterval   = 100 * time.Millisecond
)

// pluginSession is a session that a process has used or shows.
type pluginSession struct {
	ID        string `json:"id"`
	ParentID  string `json:"parentID"`
	Directory string `json:"directory"`
	Title     string `json:"title"`
	Busy      bool   `json:"busy"`
	// Since is when it last began or ceased to work or to wait there, and zero if it never has.
	Since record.Millis `json:"since"`
	// OnScreen marks the session in view and its ancestors.
	OnScreen bool `json:"onScreen"`
	// Delegates says that it has called one of covey's tools, or has had workers.
	Delegates bool `json:"delegates"`
	// Asks are the events that raised the requests that wait.
	Asks []event `json:"asks"`
}

// liveDir returns the folder of the plugins' sockets, or "" if there is no
// state folder. plugin/folder.ts finds the same one.
func (*Harness) liveDir(env model.Env) string {
	state, err := statedir.Find(env)
	if err != nil {
		return ""
	}
	if dir := state.Path("opencode/live"); len(dir) <= longestLiveDir {
		return dir
	}
	hash := sha256.Sum256([]byte(state))
	return fmt.Sprintf("/tmp/covey-%d/%x", os.Getuid(), hash[:12])
}

// socketClient returns a client for a plugin's socket.
func socketClient(path string) common.Client {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", path)
	}
	return common.Client{
		HTTP:   &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true, DisableCompression: true}},
		Origin: "http://opencode",
	}
}

// readSessions returns the sessions of the process whose files begin with stem, and none if it is dead.
func readSessions(ctx context.Context, stem string) (sessions []pluginSession) {
	// The kernel takes a connection however busy the process is, until its queue is full.
	conn, err := new(net.Dialer).DialContext(ctx, "unix", stem+".sock")
	if err == nil {
		conn.Close()
	} else if !errors.Is(err, syscall.EAGAIN) {
		return nil
	}
	content, err := os.ReadFile(stem + ".sessions")
	if err != nil || json.Unmarshal(content, &sessions) != nil {
		return nil
	}
	return sessions
}

// isOwn reports whether a file is this user's: anyone can make a folder in /tmp.
func isOwn(entry os.DirEntry) bool {
	info, err := entry.Info()
	if err != nil {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Getuid()
}

// hostedSession is a session in one process.
type hostedSession struct {
	pluginSession
	client common.Client
	pid    int
}

// rank says how likely it is that the process has the session's live state.
func (s pluginSession) rank() int {
	switch {
	case s.Busy:
		return 2
	case s.OnScreen:
		return 1
	}
	return 0
}

// hostedSessions lists the sessions of all processes, the highest rank first.
// Processes share their database, but only one has a session's live state.
func (h *Harness) hostedSessions(ctx context.Context, env model.Env) (all []hostedSession) {
	dir := h.liveDir(env)
	entries, _ := os.ReadDir(dir) // absent until a plugin has run
	for _, entry := range entries {
		name, isSocket := strings.CutSuffix(entry.Name(), ".sock")
		pid, err := strconv.Atoi(name)
		if !isSocket || err != nil || !isOwn(entry) {
			continue
		}
		c := socketClient(filepath.Join(dir, entry.Name()))
		for _, s := range readSessions(ctx, filepath.Join(dir, name)) {
			all = append(all, hostedSession{s, c.In(s.Directory), pid})
		}
	}
	slices.SortStableFunc(all, func(a, b hostedSession) int {
		return cmp.Or(b.rank()-a.rank(), cmp.Compare(b.Since, a.Since))
	})
	return all
}

// findSession looks once for the process that holds a session.
func (h *Harness) findSession(ctx context.Context, env model.Env, sessionID string) (hostedSession, bool) {
	for _, hosted := range h.hostedSessions(ctx, env) {
		if hosted.ID == sessionID {
			return hosted, true
		}
	}
	return hostedSession{}, false
}

// connect returns a client, in the session's directory, for the process that holds a session.
func (h *Harness) connect(ctx context.Context, env model.Env, sessionID string) (c common.Client, pid int, err error) {
	for {
		if hosted, ok := h.findSession(ctx, env, sessionID); ok {
			return hosted.client, hosted.pid, nil
		}
		if ctx.Err() != nil {
			return common.Client{}, 0, ctx.Err()
		}
		if time.Since(h.created) > pluginLoadTimeout {
			return common.Client{}, 0, model.Invalid("no running OpenCode with covey's plugin has the session %s open", harness.Quote(sessionID)).
				WithFix("Open the session in OpenCode. If it is open, run `covey setup opencode` and restart OpenCode.")
		}
		select {
		case <-time.After(connectInterval):
		case <-ctx.Done():
		}
	}
}
