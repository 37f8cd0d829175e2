package webserver

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"covey/internal/model"
)

const apiPrefix = "/api/"

var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; " +
		"img-src 'self' data:; font-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
	"Referrer-Policy":              "no-referrer",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Cache-Control":                "no-store",
}

// guard lets through only the requests of a signed-in browser that come from the UI's own pages.
type guard struct {
	entrances func() []entrance
	next      http.Handler
}

func (g guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range securityHeaders {
		w.Header().Set(name, value)
	}
	// Going by the host stops DNS rebinding: a site that has pointed its own name at this machine.
	entrances := g.entrances()
	i := slices.IndexFunc(entrances, func(e entrance) bool { return e.hasHost(r.Host) })
	if i < 0 || isCrossOrigin(r, entrances[i].origin) {
		notice{}.refuse(w, r, http.StatusForbidden, model.Refused("this server answers only its own pages").
			WithFix(`Run "covey web" in a terminal, and use the address that it prints. For a tunnel, add --origin with the tunnel's address.`))
		return
	}
	switch e := entrances[i]; {
	case r.Method == http.MethodGet && e.accepts(r.URL.Query().Get(tokenParameter)):
		e.signIn(w, r)
	case r.URL.Path == signInScriptPath:
		serveSignInScript(w)
	case e.isSignedIn(r):
		g.letIn(w, r, e)
	default:
		askToSignIn(w, r, e)
	}
}

func (g guard) letIn(w http.ResponseWriter, r *http.Request, e entrance) {
	if isPage(r) {
		e.forgetLink(w, r)
	}
	if e.isTunnel() { // an event stream must not outlast its origin
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(e.admission, cancel)()
		r = r.WithContext(ctx)
	}
	g.next.ServeHTTP(w, r)
}

func askToSignIn(w http.ResponseWriter, r *http.Request, e entrance) {
	if isPage(r) {
		e.keepLink(w, r)
	}
	problem := model.Refused("this browser is not signed in")
	if r.URL.Query().Has(tokenParameter) {
		problem = model.Refused("that sign-in address is out of date, or is not the one for %s", e.origin)
	}
	notice{SignInAt: e.String()}.refuse(w, r, http.StatusUnauthorized, problem.WithFix(`Run "covey web" in a terminal of covey's machine.`))
}

func isAPI(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, apiPrefix) }

// isPage tells a view of the UI from what a view loads.
func isPage(r *http.Request) bool {
	return r.Method == http.MethodGet && !isAPI(r) && strings.Contains(r.Header.Get("Accept"), "text/html")
}

// isCrossOrigin reports whether another origin's page made the request, other than by a link to a view.
// A cookie's SameSite does not tell ports apart.
func isCrossOrigin(r *http.Request, own origin) bool {
	if from := r.Header.Get("Origin"); from != "" {
		return from != own.String()
	}
	site := r.Header.Get("Sec-Fetch-Site")
	followsLink := r.Method == http.MethodGet && !isAPI(r) && r.Header.Get("Sec-Fetch-Dest") == "document"
	return (site == "same-site" || site == "cross-site") && !followsLink
}
