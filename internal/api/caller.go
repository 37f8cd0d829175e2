package api

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"os"

	"covey/internal/model"
	"covey/internal/sys/proc"
)

// caller is who made a request, and from where.
type caller struct {
	// env holds only the variables that locate folders, unless the caller is the web UI.
	env model.Env
	// pid is zero if the request did not come over the socket.
	pid int
	// web is nil unless the caller is the web UI.
	web *webAPI
}

type (
	callerKey struct{}
	pidKey    struct{}
)

// ConnContext notes the process at the other end of a connection. It suits http.Server.ConnContext.
func ConnContext(ctx context.Context, conn net.Conn) context.Context {
	if unix, ok := conn.(*net.UnixConn); ok {
		if pid, err := proc.PeerPID(unix); err == nil {
			return context.WithValue(ctx, pidKey{}, pid)
		}
	}
	return ctx
}

func (s *Server) withCaller(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := caller{env: s.Env.Without("PWD", model.RunVariable)}
		c.pid, _ = r.Context().Value(pidKey{}).(int)
		if place, _ := url.ParseQuery(r.Header.Get(model.PlaceHeader)); len(place) > 0 { // what parses is of use
			c.env = nil
			for name := range place {
				c.env = append(c.env, name+"="+place.Get(name))
			}
			s.Learn(r.Context(), c.env)
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, c)))
	})
}

func callerOf(ctx context.Context) caller {
	c, _ := ctx.Value(callerKey{}).(caller)
	return c
}

func (c caller) dir() string { return c.env.Get("PWD") }

// supply fills in the environment and the directory that the web UI leaves out of a request. dir may be nil.
func (c caller) supply(env *model.Env, dir *string) error {
	if c.web != nil && len(*env) == 0 {
		*env = c.env
	}
	if c.web != nil && dir != nil && *dir == "" {
		*dir = c.dir()
	}
	switch {
	case *env == nil:
		return model.Invalid("the request has no env").WithFix("Give the workers' whole environment, as NAME=value.").At("env")
	case dir != nil && *dir == "":
		return model.Invalid("the request has no dir").WithFix("Give the absolute path of the workers' working directory.").At("dir")
	}
	return nil
}

// isWorker goes by ancestry too, since a worker can unset its variable.
func (c caller) isWorker() bool {
	return c.env.Get(model.RunVariable) != "" || c.pid != 0 && proc.IsDescendant(c.pid, os.Getpid())
}

// refuseAgents keeps from the shell of a watched session what only a person may decide.
func (s *Server) refuseAgents(ctx context.Context, action string) error {
	if pid := callerOf(ctx).pid; pid != 0 && s.Monitor.WatchesAny(ctx, proc.Ancestors(pid)) {
		return model.Refused("an agent may not %s: that is for a person", action).WithFix("Do it from a shell of your own.")
	}
	return nil
}

// forPeople keeps a handler from workers: they start nothing, and decide nothing for a person.
func forPeople[In, Out any](action string, handle func(context.Context, *In) (Out, error)) func(context.Context, *In) (Out, error) {
	return func(ctx context.Context, in *In) (out Out, err error) {
		if callerOf(ctx).isWorker() {
			return out, model.Refused("a worker may not %s: delegation is one level deep, and a person has the last word", action).
				WithFix("Do the work yourself, or say in your reply what you need.")
		}
		return handle(ctx, in)
	}
}
