package pool

import (
	"errors"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/plan"
)

const (
	// upgradeTimeout is how long workers wait for a harness's program that is missing or half written.
	upgradeTimeout = 2 * time.Minute
	// longestUpgradePause is that between two looks at it.
	longestUpgradePause = 4 * time.Second
)

func missingProgram(name string) error {
	return harness.Faultf(harness.CauseUpgrade, "%s is no longer on PATH. Install it again.", name)
}

// blameUpgrade explains why a harness did not start, if its program is a new one that has never started.
func (p *Pool) blameUpgrade(profile plan.Profile, env model.Env, err error) error {
	fault, ok := errors.AsType[*harness.Fault](err)
	if !ok || fault.Cause != harness.CauseSetup && fault.Cause != harness.CauseTransient {
		return err
	}
	var started plan.Program
	p.withLock(func() { started = p.startedPrograms[profile.Harness] })
	switch program, found := profile.FindProgram(env); {
	case !found:
		return missingProgram(profile.Harness)
	case program != profile.Program && program != started:
		return &harness.Fault{Cause: harness.CauseUpgrade, Reason: fault.Reason}
	}
	return err
}

// awaitUpgradeLocked has a worker wait for its harness's program, and reports false once that has taken too long.
func (p *Pool) awaitUpgradeLocked(n *node) bool {
	if o := n.outage(); o != nil && o.cause == harness.CauseUpgrade && wallClock().Sub(o.since) >= upgradeTimeout {
		return false
	}
	o := n.joinOutage(harness.CauseUpgrade)
	reason := "waits up to " + model.Duration(upgradeTimeout).String() + " for " + n.run.Harness + ", which is missing or being replaced"
	p.waitOutLocked(n, o, wallClock().Add(min(backoff(o.failedProbes), longestUpgradePause)), reason)
	return true
}
