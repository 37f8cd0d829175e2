package api

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"os"

	"covey/internal/model"
	"covey/internal/proc"
)

// caller is who made a request, and from where.
type caller struct {
	// env holds only the variables that locate folders.
	env model.Env
	// pid is zero if the request did not come over the socket.
	pid int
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

// isWorker goes by ancestry too, since a worker can unset its variable.
func (c caller) isWorker() bool {
	return c.env.Get(model.RunVariable) != "" || c.pid != 0 && proc.IsDescendant(c.pid, os.Getpid())
}
