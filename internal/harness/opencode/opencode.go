// Package opencode holds all that covey knows of OpenCode.
//
// OpenCode 1.x and 2 share a name and their folders, but no API, plugin or
// table. This package tells them apart, and leaves the work to v1 and v2.
package opencode

import (
	"errors"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/bridge"
	"covey/internal/harness/opencode/common/pane"
	v1 "covey/internal/harness/opencode/v1"
	v2 "covey/internal/harness/opencode/v2"
)

// Name is the harness's name, and that of its program.
const Name = common.Name

// Harness is OpenCode, in whichever version is installed.
type Harness struct {
	// These watch the processes of both versions, since one that was started before an upgrade goes on running.
	pane.Observer
	*bridge.Bridge

	v1       *v1.Harness
	v2       *v2.Harness
	versions versionCache
}

// New returns the harness. It keeps its plugins in dir, a private folder that
// it creates when it first starts a server.
func New(dir string) *Harness {
	return &Harness{
		Observer: pane.Observer{v2.Dialect{}, v1.Dialect{}}, Bridge: bridge.New(v2.Sessions, v1.Sessions),
		v1: v1.New(dir), v2: v2.New(dir), versions: versionCache{asking: make(chan struct{}, 1)},
	}
}

// Info implements harness.Harness.
func (*Harness) Info() harness.Info { return common.Info() }

// Close stops all servers. The harness can then be used again.
func (h *Harness) Close() error { return errors.Join(h.v1.Close(), h.v2.Close()) }
