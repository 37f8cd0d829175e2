package gemini_test

import (
	"testing"

	"covey/e2e/rig"
	"covey/e2e/scripted"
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

func TestRoutingMakesTheTotalALowerBound(t *testing.T) {
	t.Parallel()
	b := harnesstest.NewBench(t, rig.Gemini, newDriver)
	b.Model.Script("pick a model", scripted.Say("Picked."))
	spec := b.Spec("pick a model")
	spec.Model = "auto"

	w := b.Start(t, spec)
	w.WantReply("Picked.")

	ledger := b.Model.Ledger()
	w.WantTotals(ledger)
	if !ledger[0].Side || !w.Usage().IsLowerBound() {
		t.Errorf("the first call is for routing: %t, and the usage is %+v", ledger[0].Side, w.Usage())
	}
}
