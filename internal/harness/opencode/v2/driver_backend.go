package v2

import (
	"context"
	"net/http"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/serve"
	"covey/internal/model"
)

// backend is the OpenCode process in which a worker runs: one of covey's servers, or the user's own.
type backend interface {
	// api serves the routes of OpenCode that driver_check.go, driver_session.go and asks.go call.
	api() common.Client
	catalog(ctx context.Context, dir string) (common.Catalog, error)
	// attach makes a session a run's worker, until the attachment is closed.
	attach(ctx context.Context, s *session, spec harness.Spec) (attachment, error)
	// explain replaces an error that comes of the process's death with that cause.
	explain(ctx context.Context, err error) error
	// retire keeps later workers from a process that has read settings which must be corrected.
	retire()
	release()
}

// gateEvent is the plugin's: it holds the model call that has the ticket in its data.
// It comes after the events of all earlier calls.
const gateEvent = "rpc.covey-workers.gate"

// attachment is the driver's connection to a running worker.
type attachment struct {
	events <-chan event
	// admit lets the model call with a ticket go ahead.
	admit func(ctx context.Context, ticket string) error
	// kill ends the worker's processes.
	kill, close func()
}

// acquireBackend returns the backend of a worker, which the caller must release.
func (h *Harness) acquireBackend(ctx context.Context, spec harness.Spec, use serve.Sharing) (backend, error) {
	if spec.Kind != model.KindSubagent {
		l, err := h.servers.Acquire(ctx, spec, use)
		if err != nil {
			return nil, err
		}
		return ownServer{l.Server, l, h.servers}, nil
	}
	if err := common.CheckParent(spec.Parent); err != nil {
		return nil, err
	}
	if l := h.servers.JoinWorker(spec.Parent.SessionID); l != nil {
		return ownServer{l.Server, l, h.servers}, nil
	}
	parent, err := h.bridge.Connect(ctx, spec.Env, spec.Parent.SessionID)
	return userServer{parent.Client}, err
}

// ownServer is a server that covey started, as a backend.
type ownServer struct {
	*server
	lease *serve.Lease[*server]
	pool  *serve.Pool[*server]
}

func (o ownServer) explain(ctx context.Context, err error) error { return o.Explain(ctx, err) }

func (o ownServer) api() common.Client { return o.client }
func (o ownServer) retire()            { o.pool.Retire(o.lease) }
func (o ownServer) release()           { o.pool.Release(o.lease) }

func (o ownServer) attach(ctx context.Context, s *session, spec harness.Spec) (attachment, error) {
	// A run that was slow to stop may have left a call waiting at the gate.
	if spec.Resume != "" {
		if _, err := s.interrupt(ctx); err != nil {
			return attachment{}, err
		}
	}
	// Commands get the worker's own environment, and so none of what covey added to the server's.
	env := variablesOf(spec.Env.Without(model.UmaskVariable))
	if err := s.client.Call(ctx, http.MethodPut, sessionPath(s.id, "/environment"), object{"variables": env}, nil); err != nil {
		return attachment{}, err
	}
	if err := callPlugin(ctx, s.client, "attach", object{"sessionID": s.id, "env": env}, nil); err != nil {
		return attachment{}, err
	}
	events, unsubscribe := o.events.Subscribe(s.id)
	remove := o.pool.AddWorker(s.id, o.lease)
	return attachment{
		events: events,
		admit: func(ctx context.Context, ticket string) error {
			return callPlugin(ctx, s.client, "admit", object{"ticket": ticket}, nil)
		},
		kill: func() { o.KillMarked(model.RunVariable, spec.RunID) },
		close: func() {
			remove()
			unsubscribe()
		},
	}, nil
}
