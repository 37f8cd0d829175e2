package opencode

import (
	"context"

	"covey/internal/harness"
	"covey/internal/model"
)

var _ harness.Driver = (*Harness)(nil)

// Check implements harness.Driver.
func (h *Harness) Check(ctx context.Context, spec harness.Spec) error {
	err := h.driverFor(ctx, spec).Check(ctx, spec)
	if err != nil {
		h.versions.forget(spec.Program)
	}
	return err
}

// Run implements harness.Driver.
func (h *Harness) Run(ctx context.Context, spec harness.Spec, commands <-chan harness.Command, emit func(harness.Event)) error {
	return h.driverFor(ctx, spec).Run(ctx, spec, commands, emit)
}

func (h *Harness) driverFor(ctx context.Context, spec harness.Spec) harness.Driver {
	// A subagent's parent may have been started before an upgrade.
	isUnderV1 := spec.Kind == model.KindSubagent && spec.Parent != nil && h.v1.Hosts(ctx, spec.Env, spec.Parent.SessionID)
	if isUnderV1 || h.versions.isV1(ctx, spec.Program, spec.Env) {
		return h.v1
	}
	return h.v2
}
