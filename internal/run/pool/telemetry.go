package pool

import (
	"context"

	"covey/internal/model"
)

// A Tracer hears of each caller before its work starts: the stored run that it
// continues or starts work under, if any, and the ids of the runs that it adds
// there. It returns the traceparent to store with a new tree, and what is wrong
// with the caller's variables.
type Tracer func(ctx context.Context, env model.Env, under string, added ...string) (traceparent string, warnings []string)

func (p *Pool) trace(ctx context.Context, env model.Env, under string, added ...string) (traceparent string, warnings []string) {
	if p.Tracer == nil {
		return "", nil
	}
	return p.Tracer(ctx, env, under, added...)
}

// tracePlan tells the tracer of a plan's batch or workers. A workflow's workers have its caller.
func (p *Pool) tracePlan(ctx context.Context, plan Plan, workers []*worker) (traceparent string, warnings []string) {
	if plan.Flow != nil {
		return "", nil
	}
	if batch := workers[0].group.run; !plan.Direct {
		return p.trace(ctx, plan.Env, batch.ParentID, batch.ID)
	}
	ids := make([]string, len(workers))
	for i, w := range workers {
		ids[i] = w.run.ID
	}
	return p.trace(ctx, plan.Env, plan.Under.ID, ids...)
}

// traceFlow tells the tracer of a workflow that starts or is resumed.
func (p *Pool) traceFlow(ctx context.Context, run model.Run, env model.Env) (traceparent string, warnings []string) {
	if run.Status.Ended() {
		return p.trace(ctx, env, run.ID)
	}
	return p.trace(ctx, env, run.ParentID, run.ID)
}
