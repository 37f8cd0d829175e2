// Package v2 holds what covey knows of OpenCode 2 alone.
package v2

import (
	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
)

// Harness is OpenCode 2.
type Harness struct{}

// New returns the harness. It keeps its plugin in dir, a private folder that
// it creates when it first starts a server.
func New(string) *Harness { return &Harness{} }

// Info implements harness.Harness.
func (*Harness) Info() harness.Info { return common.Info() }

// Close stops all servers.
func (*Harness) Close() error { return nil }
