package webserver

import (
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"html/template"
	"net/http"
	"strconv"
	"strings"

	"covey/internal/model"
)

const (
	apiPrefix      = "/api/"
	tokenParameter = "token"
)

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
	addr address
	next http.Handler
}

func (g guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range securityHeaders {
		w.Header().Set(name, value)
	}
	switch {
	case !g.isOwnHost(r.Host) || isCrossOrigin(r):
		refuse(w, r, http.StatusForbidden, model.Refused("this server answers only its own pages, at http://%s", g.addr.host()).
			WithFix(`Run "covey web" in a terminal, and use the address that it prints.`))
	case r.Method == http.MethodGet && g.accepts(r.URL.Query().Get(tokenParameter)):
		g.signIn(w, r)
	case g.isSignedIn(r):
		g.next.ServeHTTP(w, r)
	default:
		refuse(w, r, http.StatusUnauthorized, model.Refused("this browser is not signed in").WithFix(`Run "covey web" in a terminal.`))
	}
}

// isOwnHost stops DNS rebinding: a site that has pointed its own name at this machine.
func (g guard) isOwnHost(host string) bool {
	if !strings.Contains(host, ":") {
		host += ":80"
	}
	return host == g.addr.host() || host == "localhost:"+strconv.Itoa(g.addr.Port)
}

// isCrossOrigin reports whether another origin's page made the request. A cookie's SameSite does not tell ports apart.
func isCrossOrigin(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		return origin != "http://"+r.Host
	}
	site := r.Header.Get("Sec-Fetch-Site")
	followsLink := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
	return (site == "same-site" || site == "cross-site") && !followsLink
}

func (g guard) accepts(token string) bool {
	return subtle.ConstantTimeCompare([]byte(token), []byte(g.addr.Token)) == 1
}

// cookieName has the port in it, since all ports of a host share their cookies.
func (g guard) cookieName() string { return fmt.Sprintf("covey-%d", g.addr.Port) }

func (g guard) isSignedIn(r *http.Request) bool {
	cookie, err := r.Cookie(g.cookieName())
	return err == nil && g.accepts(cookie.Value)
}

// signIn moves the token from the address into a cookie.
func (g guard) signIn(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, &http.Cookie{Name: g.cookieName(), Value: g.addr.Token, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
	target := "/" + strings.TrimLeft(r.URL.EscapedPath(), "/") // two slashes would name another host
	query := r.URL.Query()
	query.Del(tokenParameter)
	if len(query) > 0 {
		target += "?" + query.Encode()
	}
	http.Redirect(w, r, target, http.StatusSeeOther)
}

var notice = template.Must(template.New("").Parse(`<!doctype html>
<html lang="en" style="color-scheme: dark; background: #080808; font: 16px/1.5 system-ui, sans-serif">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>covey</title>
<main style="max-width: 32rem; margin: 30vh auto 0; padding: 0 1.5rem"><h1 style="color: #e8622c">covey</h1><p>{{.}}</p></main>
</html>
`))

// refuse answers a program with JSON, and a person with a page. Writing fails only if the client has left.
func refuse(w http.ResponseWriter, r *http.Request, status int, problem *model.Error) {
	if !strings.HasPrefix(r.URL.Path, apiPrefix) {
		sentences := problem.Sentences()
		showNotice(w, status, strings.ToUpper(sentences[:1])+sentences[1:])
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(problem)
}

func showNotice(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = notice.Execute(w, text)
}
