package api

import (
	"context"
	"os"

	"covey/internal/model"
	"covey/internal/sys/proc"
)

// isWorker reports whether one of the daemon's workers made the request. It goes by ancestry too,
// since a worker can unset its variable.
func (c caller) isWorker() bool {
	return c.env.Get(model.RunVariable) != "" || c.pid != 0 && proc.IsDescendant(c.pid, os.Getpid())
}

// isAgent reports whether the request comes from the shell of a watched session.
func (s *Server) isAgent(ctx context.Context) bool {
	c := callerOf(ctx)
	return c.isRemoteAgent || c.pid != 0 && s.Monitor.WatchesAny(ctx, proc.Ancestors(c.pid))
}

// refuseAgents returns an error if the request comes from such a shell.
func (s *Server) refuseAgents(ctx context.Context, action string) error {
	if s.isAgent(ctx) {
		return model.Refused("an agent may not %s: that is for a person", action).WithFix("Do it from a shell of your own.")
	}
	return nil
}

// refuseWorker returns an error if the request comes from a worker: those start nothing, and decide nothing for a person.
func refuseWorker(ctx context.Context, action string) error {
	if callerOf(ctx).isWorker() {
		return model.Refused("a worker may not %s: delegation is one level deep, and a person has the last word", action).
			WithFix("Do the work yourself, or say in your reply what you need.")
	}
	return nil
}

// refuseWorkers wraps a handler that workers may not call.
func refuseWorkers[In, Out any](action string, handle func(context.Context, *In) (Out, error)) func(context.Context, *In) (Out, error) {
	return func(ctx context.Context, in *In) (out Out, err error) {
		if err := refuseWorker(ctx, action); err != nil {
			return out, err
		}
		return handle(ctx, in)
	}
}
