package machine

import (
	"context"
	"time"

	"covey/internal/model"
	"covey/internal/policy/budget"
	"covey/internal/remote/fleet/batch"
	"covey/internal/sys/wakeup"
)

// The pause between the claims of an attempt that must wait doubles, since each one adds to its batch's history.
const firstClaimPause, longestClaimPause = 250 * time.Millisecond, 10 * time.Second

// claim reports what has been spent, and takes in a higher allowance.
func (a *attempt) claim(ctx context.Context) (grant batch.Grant, _ error) {
	err := persist(ctx, func(ctx context.Context) (err error) {
		grant, err = a.batches.Claim(ctx, a.Terms.ID, batch.Claim{Worker: a.report()})
		return err
	})
	if err == nil && grant.Refusal == "" {
		a.update(func(s *state) { s.allowance = grant.Allowance.OfTree() })
	}
	return grant, err
}

// awaitAllowance returns once there is room to spend, or with the ending of a task that gets no more.
func (a *attempt) awaitAllowance(ctx context.Context) error {
	a.hasClaimed = true
	for pause := firstClaimPause; ; pause = min(2*pause, longestClaimPause) {
		switch grant, err := a.claim(ctx); {
		case err != nil:
			return err
		case grant.Refusal != "":
			return a.stopOfBatch(ctx, grant.Refusal)
		case !grant.Wait:
			return nil
		case pause == firstClaimPause:
			a.logf("waits for other tasks to give back some of the budget")
		}
		if err := wakeup.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// topUpAllowance claims more before the allowance is reached, so that the daemon need not stop the worker.
func (a *attempt) topUpAllowance(ctx context.Context) {
	atClaim := a.snapshot().tree.TreeUsage
	for ctx.Err() == nil {
		now, changed := a.watch()
		if runsLow(now.allowance, atClaim, now.tree.TreeUsage) {
			atClaim = now.tree.TreeUsage
			_, _ = a.claim(ctx) // without more, the worker stops at its allowance, and awaitAllowance learns why
			continue
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// runsLow reports whether a third is gone of the room that some limit left at the last claim.
func runsLow(allowance model.Limits, atClaim, used model.Usage) bool {
	return isThirdGone(allowance.MaxTotalTokens, atClaim.Counted(), used.Counted()) || isThirdGone(allowance.MaxCost, atClaim.Spent(), used.Spent())
}

func isThirdGone[T ~int64](limit, before, now T) bool {
	return limit > 0 && now > before && now-before >= (limit-before)/3
}

// isOutOfAllowance reports whether the tree has reached a limit that came from the fleet, and not from the machine's settings.
func (s state) isOutOfAllowance() bool {
	tree := s.tree
	if s.allowance.MaxTotalTokens == 0 {
		tree.Limits.MaxTotalTokens = 0
	}
	if s.allowance.MaxCost == 0 {
		tree.Limits.MaxCost = 0
	}
	return budget.OfTree(tree).Exhausted()
}
