package webserver

import (
	"context"
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	tokenParameter = "token"
	// tunnelSignInAge outlasts a phone's browser, which is closed whenever memory is short.
	tunnelSignInAge = 30 * 24 * time.Hour
	// returnAge is how long a signed-out browser's link is kept for it.
	returnAge = time.Hour
)

// entrance is an origin that is admitted, and the token that signs a browser in there.
type entrance struct {
	origin
	token string
	// admission ends when a tunnel's origin is withdrawn. It is nil on loopback.
	admission context.Context
}

func (e entrance) isTunnel() bool { return e.admission != nil }

func (e entrance) signInURL() string { return e.String() + "/?" + tokenParameter + "=" + e.token }

// accepts takes the token, or the whole address that holds it, as it is pasted into the sign-in page.
func (e entrance) accepts(token string) bool {
	token = strings.TrimSpace(token[strings.LastIndex(token, "=")+1:])
	return subtle.ConstantTimeCompare([]byte(token), []byte(e.token)) == 1
}

// cookie has the port in its name, since all ports of a host share their cookies.
func (e entrance) cookie(suffix, value string, age time.Duration) *http.Cookie {
	c := &http.Cookie{
		Name: "covey-" + e.port + suffix, Value: value, MaxAge: int(age.Seconds()),
		Path: "/", HttpOnly: true, Secure: e.isSecure(), SameSite: http.SameSiteLaxMode,
	}
	if c.Secure {
		c.Name = "__Host-" + c.Name // which no other host of the domain can set
	}
	return c
}

// tokenCookie goes along with a link from another site only through a tunnel. On loopback the sign-in page makes up for that.
func (e entrance) tokenCookie() *http.Cookie {
	if e.isTunnel() {
		return e.cookie("", e.token, tunnelSignInAge)
	}
	c := e.cookie("", e.token, 0)
	c.SameSite = http.SameSiteStrictMode
	return c
}

func (e entrance) returnCookie(link string, age time.Duration) *http.Cookie {
	return e.cookie("-return", url.QueryEscape(link), age)
}

func (e entrance) isSignedIn(r *http.Request) bool {
	cookie, err := r.Cookie(e.tokenCookie().Name)
	return err == nil && e.accepts(cookie.Value)
}

// signIn moves the token from the address into a cookie. An address that names no page leads to the link that was kept.
func (e entrance) signIn(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, e.tokenCookie())
	target := localLink(r.URL)
	if kept, ok := e.keptLink(r); ok && target == "/" {
		target = kept
	}
	http.Redirect(w, r, target, http.StatusSeeOther)
}

// keepLink notes the page that a signed-out browser has asked for.
func (e entrance) keepLink(w http.ResponseWriter, r *http.Request) {
	if link := localLink(r.URL); link != "/" {
		http.SetCookie(w, e.returnCookie(link, returnAge))
	}
}

func (e entrance) keptLink(r *http.Request) (link string, ok bool) {
	cookie, err := r.Cookie(e.returnCookie("", 0).Name)
	if err != nil {
		return "", false
	}
	link, _ = url.QueryUnescape(cookie.Value) // empty if it fails, which is no link
	u, err := url.ParseRequestURI(link)
	if err != nil {
		return "", false
	}
	return localLink(u), true // a server on another port can set the cookie too
}

func (e entrance) forgetLink(w http.ResponseWriter, r *http.Request) {
	if _, ok := e.keptLink(r); ok {
		http.SetCookie(w, e.returnCookie("", -time.Second))
	}
}

// localLink returns a URL's path and query, less the token. It never leads to another host.
func localLink(u *url.URL) string {
	link := "/" + strings.TrimLeft(u.EscapedPath(), "/") // two slashes would name one
	query := u.Query()
	query.Del(tokenParameter)
	if len(query) > 0 {
		link += "?" + query.Encode()
	}
	return link
}
