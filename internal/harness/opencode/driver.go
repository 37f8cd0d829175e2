package opencode

import (
	"context"

	"covey/internal/harness"
)

var _ harness.Driver = (*Harness)(nil)

// Check implements harness.Driver.
func (h *Harness) Check(ctx context.Context, spec harness.Spec) error {
	return h.v1.Check(ctx, spec)
}

// Run implements harness.Driver.
func (h *Harness) Run(ctx context.Context, spec harness.Spec, commands <-chan harness.Command, emit func(harness.Event)) error {
	return h.v1.Run(ctx, spec, commands, emit)
}
