package v2

import (
	"path/filepath"
	"testing"

	"covey/e2e/rig"
	"covey/internal/harness"
	"covey/internal/harness/harnesstest"
)

func TestMain(m *testing.M) { harnesstest.Main(m) }

func newDriver(t *testing.T) harness.Driver {
	h := New(filepath.Join(t.TempDir(), "a folder"))
	t.Cleanup(func() { h.Close() })
	return h
}

func TestDriver(t *testing.T) {
	t.Parallel()
	harnesstest.Run(t, rig.OpenCode2, newDriver)
}
