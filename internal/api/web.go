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

// webAPI is the API that browsers reach. Their requests get the directory and the environment of the latest "covey web".
type webAPI struct {
	loader config.Loader
	routes http.Handler

	mu  sync.Mutex
	env model.Env
	// fingerprints maps each directory whose settings a browser has asked for to the fingerprint that its files had then.
	fingerprints map[string]string
}

func (s *Server) serveWeb(_ context.Context, in *struct{ Body model.WebRequest }) (model.Web, error) {
	if !isFolder(in.Body.Dir) {
		return model.Web{}, model.Invalid("%q is not the absolute path of a folder", in.Body.Dir).WithFix("Change to one that exists.").At("dir")
	}
	return s.ServeWeb(in.Body)
}

// WebRequest returns what would have another daemon serve the web UI as this one does, or nil if it does not.
func (s *Server) WebRequest() *model.WebRequest {
	s.webMu.Lock()
	defer s.webMu.Unlock()
	if s.web == nil {
		return nil
	}
	env, _ := s.web.watched()
	return &model.WebRequest{Dir: env.Get("PWD"), Env: env}
}

// ServeWeb serves the web UI.
func (s *Server) ServeWeb(req model.WebRequest) (model.Web, error) {
	s.webMu.Lock()
	defer s.webMu.Unlock()
	env := req.Env.With("PWD", req.Dir)
	handler := s.web
	if handler == nil {
		routes, _ := s.sharedRoutes()
		handler = &webAPI{loader: config.Loader{Harnesses: s.Harnesses}, routes: routes, env: env, fingerprints: map[string]string{}}
	}
	web, err := s.Listen(req, handler)
	if err == nil { // or a restart would serve what was refused
		s.web = handler
		s.web.setEnv(env)
	}
	return web, err
}

func (web *webAPI) setEnv(env model.Env) {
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

// watch makes event streams report changes to a directory's settings.
func (web *webAPI) watch(dir string) {
	web.mu.Lock()
	defer web.mu.Unlock()
	web.fingerprints[dir] = web.loader.Fingerprint(web.env, dir)
}

// changeDetector returns a function that reports whether trust or a watched file has changed since its last call.
func (web *webAPI) changeDetector(settingsChanges func() int64) func() bool {
	_, seenFingerprints := web.watched()
	seenTrust := settingsChanges()
	return func() bool {
		trust := settingsChanges()
		changed := trust != seenTrust
		seenTrust = trust

		env, firstFingerprints := web.watched()
		for dir, first := range firstFingerprints {
			before, seen := seenFingerprints[dir]
			if !seen {
				before = first
			}
			seenFingerprints[dir] = web.loader.Fingerprint(env, dir)
			changed = changed || seenFingerprints[dir] != before
		}
		return changed
	}
}

func (web *webAPI) watched() (model.Env, map[string]string) {
	web.mu.Lock()
	defer web.mu.Unlock()
	return web.env, maps.Clone(web.fingerprints)
}
