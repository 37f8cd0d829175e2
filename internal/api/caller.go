package api

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"path/filepath"

	"covey/internal/model"
	"covey/internal/sys/proc"
)

// caller is who made a request, and from where.
type caller struct {
	// env holds only the variables that locate folders, unless the caller is the web UI or another machine.
	env model.Env
	// pid is zero if the request did not come over the socket.
	pid int
	// web is nil unless the caller is the web UI.
	web *webAPI
	// isRemote says that the caller is on another machine. Its env is then that of the SSH login.
	isRemote bool
	// isRemoteAgent says that there it is the shell of a watched session.
	isRemoteAgent bool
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
		c.isRemote, c.isRemoteAgent = r.Header.Get(model.LoginHeader) != "", r.Header.Get(model.AgentHeader) != ""
		place, _ := url.ParseQuery(r.Header.Get(model.PlaceHeader)) // it returns the pairs that are well-formed
		if len(place) > 0 {
			c.env = nil
			for name := range place {
				c.env = append(c.env, name+"="+place.Get(name))
			}
			s.Learn(r.Context(), c.env)
			s.learnAgent(c)
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, c)))
	})
}

func callerOf(ctx context.Context) caller {
	c, _ := ctx.Value(callerKey{}).(caller)
	return c
}

func (c caller) dir() string { return c.env.Get("PWD") }

// fillDefaults fills in the environment and the directory that the web UI or another machine leaves out of a request. dir may be nil.
func (c caller) fillDefaults(env *model.Env, dir *string) error {
	if c.isRemote {
		*env = c.env
		return c.findLoginDir(dir)
	}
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

// findLoginDir takes a relative directory from the login's home. dir may be nil.
func (c caller) findLoginDir(dir *string) error {
	if dir == nil {
		return nil
	}
	if !filepath.IsAbs(*dir) {
		*dir = filepath.Join(c.env.Get("HOME"), *dir)
	}
	if !isFolder(*dir) {
		return model.Invalid("there is no folder %s", *dir).WithFix("Name one that the host has.").WithFlag("--dir").At("dir")
	}
	return nil
}
