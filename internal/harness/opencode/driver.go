package opencode

import (
	"cmp"
	"context"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/serve"
	"covey/internal/model"
)

var _ harness.Driver = (*Harness)(nil)

// checkTimeout leaves a server that is slow to start the time to answer. The pool bounds a Run.
const checkTimeout = serve.StartTimeout + time.Minute

// Check implements harness.Driver.
func (h *Harness) Check(ctx context.Context, spec harness.Spec) error {
	ctx, cancel := common.WithTimeout(ctx, checkTimeout)
	defer cancel()
	err := h.driverFor(ctx, spec).Check(ctx, spec)
	if err == nil {
		return nil
	}
	h.versions.forget(spec.Program)
	return cmp.Or(context.Cause(ctx), err)
}

// Run implements harness.Driver.
func (h *Harness) Run(ctx context.Context, spec harness.Spec, commands <-chan harness.Command, emit func(harness.Event)) error {
	return h.driverFor(ctx, spec).Run(ctx, spec, commands, emit)
}

func (h *Harness) driverFor(ctx context.Context, spec harness.Spec) harness.Driver {
	// A subagent's parent may have been started before an upgrade.
	isUnderV1 := spec.Kind == model.KindSubagent && spec.Parent != nil && h.v1.Hosts(ctx, spec.Env, spec.Parent.SessionID)
	if isUnderV1 || h.versions.major(ctx, spec.Program, spec.Env) == 1 {
		return h.v1
	}
	return h.v2
}
