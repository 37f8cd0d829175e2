package opencode

import (
	"os"
	"path/filepath"
	"testing"

	"covey/e2e/rig"
	"covey/internal/harness"
	"covey/internal/harness/harnesstest"
	"covey/internal/run/keeper"
)

func TestMain(m *testing.M) {
	keeper.KeepIfAsked()
	os.Exit(m.Run())
}

func newDriver(t *testing.T) harness.Driver {
	h := New(filepath.Join(t.TempDir(), "a folder"))
	t.Cleanup(func() { h.Close() })
	return h
}

func TestDriver(t *testing.T) { harnesstest.Run(t, rig.OpenCode, newDriver) }
