package opencode

import (
	"context"

	"covey/internal/harness"
	"covey/internal/model"
)

var _ harness.Driver = (*Harness)(nil)

// Check implements harness.Driver. The server that it asks stays up for the
// Run that follows.
func (h *Harness) Check(ctx context.Context, spec harness.Spec) error {
	srv, err := h.servers.acquire(ctx, spec, shared)
	if err == nil {
		defer h.servers.release(srv)
		_, err = h.inspect(ctx, srv, spec)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return model.AsError(err)
}

// Run implements harness.Driver.
func (h *Harness) Run(ctx context.Context, spec harness.Spec, commands <-chan harness.Command, emit func(harness.Event)) error {
	err := h.run(ctx, spec, commands, emit)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return asFault(err)
}

func (h *Harness) run(ctx context.Context, spec harness.Spec, commands <-chan harness.Command, emit func(harness.Event)) error {
	use := shared
	if spec.Kind == model.KindServer {
		use = exclusive
	}
	srv, err := h.servers.acquire(ctx, spec, use)
	if err != nil {
		return err
	}
	defer h.servers.release(srv)

	agent, err := h.inspect(ctx, srv, spec)
	if err != nil {
		return srv.explain(ctx, err)
	}
	s, err := openSession(ctx, srv.client.in(spec.Dir), agent, spec)
	if err != nil {
		return srv.explain(ctx, err)
	}
	events, unsubscribe := srv.events.subscribe(s.id)
	defer unsubscribe()

	emit(harness.Event{Started: &harness.Started{SessionID: s.id}})
	w := newWorker(s, events, srv.admit, emit)
	err = w.converse(ctx, spec.Prompt, commands)
	w.stop(func() { srv.process.KillMarked(model.RunVariable, spec.RunID) })
	return srv.explain(ctx, err)
}
