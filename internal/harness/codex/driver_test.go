package codex_test

import (
	"os"
	"testing"

	"covey/e2e/rig"
	"covey/internal/harness"
	"covey/internal/harness/codex"
	"covey/internal/harness/harnesstest"
	"covey/internal/proc"
)

func TestMain(m *testing.M) {
	proc.KeepIfAsked()
	os.Exit(m.Run())
}

func newDriver(*testing.T) harness.Driver { return codex.New() }

func TestDriver(t *testing.T) { harnesstest.Run(t, rig.Codex, newDriver) }
