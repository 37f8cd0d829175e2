package v2

import (
	"context"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/serve"
)

var _ harness.Driver = (*Harness)(nil)

// Check implements harness.Driver. The server that it asks stays up for the Run that follows.
func (h *Harness) Check(ctx context.Context, spec harness.Spec) error {
	b, err := h.acquireBackend(ctx, spec, serve.Shared)
	if err != nil {
		return common.CheckError(ctx, err)
	}
	defer b.release()
	_, err = inspect(ctx, b, spec)
	return common.CheckError(ctx, err)
}

// Run implements harness.Driver.
func (h *Harness) Run(ctx context.Context, spec harness.Spec, commands <-chan harness.Command, emit func(harness.Event)) error {
	b, err := h.acquireBackend(ctx, spec, serve.SharingOf(spec.Kind))
	if err != nil {
		return common.RunError(ctx, err)
	}
	defer b.release()
	return common.RunError(ctx, b.explain(ctx, runIn(ctx, b, spec, commands, emit)))
}

func runIn(ctx context.Context, b backend, spec harness.Spec, commands <-chan harness.Command, emit func(harness.Event)) error {
	agents, err := inspect(ctx, b, spec)
	if err != nil {
		return err
	}
	s := &session{client: b.api().In(spec.Dir)}
	if err := s.open(ctx, agents, spec); err != nil {
		s.discard(ctx)
		return err
	}
	a, err := b.attach(ctx, s, spec)
	if err != nil {
		s.discard(ctx)
		return err
	}
	defer a.close()

	emit(harness.Event{Started: &harness.Started{SessionID: s.id}})
	w := newWorker(s, a, agents[0].windows.Reporting(emit))
	err = harness.Contain(func() error { return w.converse(ctx, spec.Prompt, commands) }) // the session must be stopped even so
	w.stop()
	if err == nil {
		return nil
	}
	// A deletion ends the turn, which may be heard of first.
	if _, lookErr := getSession(ctx, s.client, s.id); common.IsNotFound(lookErr) {
		return common.DeletedFault()
	}
	return err
}
