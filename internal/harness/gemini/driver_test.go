package gemini_test

import (
	"testing"

	"covey/e2e/rig"
	"covey/internal/harness"
	"covey/internal/harness/gemini"
	"covey/internal/harness/harnesstest"
)

func TestMain(m *testing.M) { harnesstest.Main(m) }

func newDriver(*testing.T) harness.Driver { return gemini.New() }

func TestDriver(t *testing.T) {
	t.Parallel()
	harnesstest.Run(t, rig.Gemini, newDriver)
}
