package v1

import (
	"context"
	"net/http"

	"covey/internal/harness"
	"covey/internal/model"
)

var _ harness.Driver = (*Harness)(nil)

// Check implements harness.Driver. The server that it asks stays up for the
// Run that follows.
func (h *Harness) Check(ctx context.Context, spec harness.Spec) error {
	b, err := h.acquireBackend(ctx, spec, shared)
	if err == nil {
		defer b.release()
		_, err = inspect(ctx, b, spec)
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
	b, err := h.acquireBackend(ctx, spec, use)
	if err != nil {
		return err
	}
	defer b.release()
	return b.explain(ctx, runIn(ctx, b, spec, commands, emit))
}

func runIn(ctx context.Context, b backend, spec harness.Spec, commands <-chan harness.Command, emit func(harness.Event)) error {
	agent, err := inspect(ctx, b, spec)
	if err != nil {
		return err
	}
	s, err := openSession(ctx, b.api().in(spec.Dir), agent, spec)
	if err != nil {
		return err
	}
	a, err := b.attach(ctx, s, spec.RunID)
	if err != nil {
		s.discard(ctx)
		return err
	}
	defer a.close()

	emit(harness.Event{Started: &harness.Started{SessionID: s.id}})
	w := newWorker(s, a.events, a.admit, emit)
	err = w.converse(ctx, spec.Prompt, commands)
	w.stop(a.kill)
	// A deletion breaks the prompt, which may be heard of first.
	if err != nil && isNotFound(s.client.call(ctx, http.MethodGet, s.path(""), nil, nil)) {
		return deletedFault()
	}
	return err
}
