package v1

import (
	"context"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/serve"
	"covey/internal/model"
)

// backend is the OpenCode process in which a worker runs: one of covey's servers, or the user's own.
type backend interface {
	api() common.Client
	catalog(ctx context.Context, dir string) (common.Catalog, error)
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
func (h *Harness) acquireBackend(ctx context.Context, spec harness.Spec, use serve.Sharing) (backend, error) {
	if spec.Kind != model.KindSubagent {
		l, err := h.servers.Acquire(ctx, spec, use)
		return ownServer{l, h.servers}, err
	}
	if err := common.CheckParent(spec.Parent); err != nil {
		return nil, err
	}
	if l := h.servers.JoinWorker(spec.Parent.SessionID); l != nil {
		return ownServer{l, h.servers}, nil
	}
	parent, err := h.bridge.Connect(ctx, spec.Env, spec.Parent.SessionID)
	return userProcess{parent.Client}, err
}

// ownServer is a server that covey started, as a backend.
type ownServer struct {
	lease   *serve.Lease[*server]
	servers *serve.Pool[*server]
}

func (o ownServer) catalog(ctx context.Context, dir string) (common.Catalog, error) {
	return o.lease.Server.catalog(ctx, dir)
}

func (o ownServer) explain(ctx context.Context, err error) error {
	return o.lease.Server.Explain(ctx, err)
}

func (o ownServer) api() common.Client { return o.lease.Server.client }
func (o ownServer) retire()            { o.servers.Retire(o.lease) }
func (o ownServer) release()           { o.servers.Release(o.lease) }

func (o ownServer) attach(_ context.Context, s *session, runID string) (attachment, error) {
	server := o.lease.Server
	events, unsubscribe := server.events.Subscribe(s.id)
	remove := o.servers.AddWorker(s.id, o.lease)
	return attachment{
		events: events,
		admit:  server.admit,
		kill:   func() { server.KillMarked(model.RunVariable, runID) },
		close: func() {
			remove()
			unsubscribe()
		},
	}, nil
}
