package v1

import (
	"context"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/model"
)

// backend is the OpenCode process in which a worker runs: one of covey's servers, or the user's own.
type backend interface {
	api() client
	catalog(ctx context.Context, dir string) (catalog, error)
	// attach makes a session a run's worker, until the attachment is closed.
	attach(ctx context.Context, s *session, runID string) (attachment, error)
	// explain replaces an error that comes of the process's death with that cause.
	explain(ctx context.Context, err error) error
	// retire keeps later workers from a process that has read settings which must be corrected.
	retire()
	release()
}

// attachment is the driver's connection to a running worker.
type attachment struct {
	events <-chan event
	// admit lets the model call with a ticket go ahead.
	admit func(ticket string) error
	// kill ends the worker's processes.
	kill, close func()
}

// acquireBackend returns the backend of a worker, which the caller must release.
func (h *Harness) acquireBackend(ctx context.Context, spec harness.Spec, use sharing) (backend, error) {
	if spec.Kind != model.KindSubagent {
		l, err := h.servers.acquire(ctx, spec, use)
		return ownServer{l, h.servers}, err
	}
	switch {
	case spec.Parent == nil || spec.Parent.SessionID == "":
		return nil, model.Invalid("a subagent needs a parent session").WithFix("Name one with --parent, or use the kind agent.")
	case spec.Parent.Harness != common.Name:
		return nil, model.Invalid("an OpenCode subagent cannot be the child of a %s session", spec.Parent.Harness).
			WithFix("Use the kind agent, or a parent in OpenCode.")
	}
	if l := h.servers.joinWorker(spec.Parent.SessionID); l != nil {
		return ownServer{l, h.servers}, nil
	}
	c, _, err := h.connect(ctx, spec.Env, spec.Parent.SessionID)
	return userProcess{c}, err
}

// ownServer is a server that covey started, as a backend.
type ownServer struct {
	lease   *lease
	servers *serverPool
}

func (o ownServer) catalog(ctx context.Context, dir string) (catalog, error) {
	return o.lease.server.catalog(ctx, dir)
}

func (o ownServer) explain(ctx context.Context, err error) error {
	return o.lease.server.explain(ctx, err)
}

func (o ownServer) api() client { return o.lease.server.client }
func (o ownServer) retire()     { o.servers.retire(o.lease) }
func (o ownServer) release()    { o.servers.release(o.lease) }

func (o ownServer) attach(_ context.Context, s *session, runID string) (attachment, error) {
	server := o.lease.server
	events, unsubscribe := server.events.subscribe(s.id)
	o.servers.workers.Store(s.id, o.lease)
	return attachment{
		events: events,
		admit:  server.admit,
		kill:   func() { server.process.KillMarked(model.RunVariable, runID) },
		close: func() {
			o.servers.workers.Delete(s.id)
			unsubscribe()
		},
	}, nil
}
