package api

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"

	"covey/internal/config"
	"covey/internal/model"
)

// webAPI is the API as browsers have it. They stand where "covey web" last stood.
type webAPI struct {
	loader config.Loader
	routes http.Handler

	mu  sync.Mutex
	env model.Env
	// dirs has those whose settings a browser has asked for, with the stamp that each had then.
	dirs map[string]string
}

func (s *Server) serveWeb(_ context.Context, in *struct{ Body model.WebRequest }) (model.Web, error) {
	if !isFolder(in.Body.Dir) {
		return model.Web{}, model.Invalid("%q is not the absolute path of a folder", in.Body.Dir).WithFix("Change to one that exists.").At("dir")
	}
	s.serving.Lock()
	defer s.serving.Unlock()
	env := in.Body.Env.With("PWD", in.Body.Dir)
	if s.web == nil {
		routes, _ := s.sharedRoutes()
		s.web = &webAPI{loader: config.Loader{Harnesses: s.Harnesses}, routes: routes, env: env, dirs: map[string]string{}}
	}
	url, err := s.Listen(in.Body.Port, s.web)
	if err == nil {
		s.web.moveTo(env)
	}
	return model.Web{URL: url}, err
}

func (web *webAPI) moveTo(env model.Env) {
	web.mu.Lock()
	web.env = env
	web.mu.Unlock()
	web.watch(env.Get("PWD"))
}

func (web *webAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	web.mu.Lock()
	c := caller{env: slices.Clip(web.env), web: web}
	web.mu.Unlock()
	web.routes.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, c)))
}

// watch has event streams tell of changes to a directory's settings.
func (web *webAPI) watch(dir string) {
	web.mu.Lock()
	defer web.mu.Unlock()
	web.dirs[dir] = web.loader.Fingerprint(web.env, dir)
}

// followSettings returns a function that reports whether trust or a watched file has changed since its last call.
func (web *webAPI) followSettings(trustChanges func() int64) func() bool {
	_, seen := web.watched()
	trust := trustChanges()
	return func() (changed bool) {
		if now := trustChanges(); now != trust {
			trust, changed = now, true
		}
		env, dirs := web.watched()
		for dir, before := range dirs {
			if stamp, ok := seen[dir]; ok {
				before = stamp
			}
			seen[dir] = web.loader.Fingerprint(env, dir)
			changed = changed || seen[dir] != before
		}
		return changed
	}
}

func (web *webAPI) watched() (model.Env, map[string]string) {
	web.mu.Lock()
	defer web.mu.Unlock()
	return web.env, maps.Clone(web.dirs)
}
