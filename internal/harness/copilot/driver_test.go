package copilot

import (
	"testing"

	"covey/e2e/rig"
	"covey/internal/harness"
	"covey/internal/harness/harnesstest"
)

func TestMain(m *testing.M) { harnesstest.Main(m) }

func TestDriver(t *testing.T) {
	harnesstest.Run(t, rig.Copilot, func(*testing.T) harness.Driver { return New() })
}
