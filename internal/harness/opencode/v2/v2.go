// Package v2 holds what covey knows of OpenCode 2 alone.
//
// A worker is a session on an "opencode serve" that covey started or, for a
// subagent, in its parent's process. It is always a child session: when
// OpenCode's service starts, it resumes each unfinished root session in the
// shared database, and no limit of covey's would hold there.
package v2

import (
	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/bridge"
	"covey/internal/harness/opencode/common/serve"
)

// Harness is OpenCode 2.
type Harness struct {
	servers *serve.Pool[*server]
	bridge  *bridge.Bridge
}

// New returns the harness. It keeps its plugin in dir, a private folder that
// it creates when it first starts a server.
func New(dir string) *Harness {
	return &Harness{servers: serve.NewPool(dir, serve.Launcher[*server]{Prepare: preparePlugin, Start: startServer}), bridge: bridge.New(Sessions)}
}

// Info implements harness.Harness.
func (*Harness) Info() harness.Info { return common.Info() }

// Close stops all servers.
func (h *Harness) Close() error {
	h.servers.Close()
	return nil
}
