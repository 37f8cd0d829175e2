package v1

import (
	"context"
	"net/http"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/serve"
)

var _ harness.Driver = (*Harness)(nil)

// Check implements harness.Driver. The server that it asks stays up for the
// Run that follows.
func (h *Harness) Check(ctx context.Context, spec harness.Spec) error {
	b, err := h.acquireBackend(ctx, spec, serve.Shared)
	if err == nil {
		defer b.release()
		_, err = inspect(ctx, b, spec)
	}
	return common.CheckError(ctx, err)
}

// Run implements harness.Driver.
func (h *Harness) Run(ctx context.Context, spec harness.Spec, commands <-chan harness.Command, emit func(harness.Event)) error {
	b, err := h.acquireBackend(ctx, spec, serve.SharingOf(spec.Kind))
	if err == nil {
		defer b.release()
		err = b.explain(ctx, runIn(ctx, b, spec, commands, emit))
	}
	return common.RunError(ctx, err)
}

func runIn(ctx context.Context, b backend, spec harness.Spec, commands <-chan harness.Command, emit func(harness.Event)) error {
	agent, err := inspect(ctx, b, spec)
	if err != nil {
		return err
	}
	s, err := openSession(ctx, b.api().In(spec.Dir), agent, spec)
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
	w := newWorker(s, a.events, a.admit, agent.windows.Reporting(emit))
	err = harness.Contain(func() error { return w.converse(ctx, spec.Prompt, commands) }) // the session must be stopped even so
	w.stop(a.kill)
	// A deletion breaks the prompt, which may be heard of first.
	if err != nil && common.IsNotFound(s.client.Call(ctx, http.MethodGet, s.path(""), nil, nil)) {
		return common.DeletedFault()
	}
	return err
}
