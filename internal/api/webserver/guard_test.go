package webserver

import (
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"covey/internal/model"
)

const tunnel = "https://box.example"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// streamOrReply answers at once, but holds /api/events open.
var streamOrReply = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/api/events" {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}
})

func newServer(t *testing.T, stateFile string) *Server {
	s := &Server{StateFile: stateFile, Files: fstest.MapFS{indexFile: {}}, Log: slog.New(slog.DiscardHandler)}
	t.Cleanup(func() { _ = s.Shutdown(t.Context()) })
	return s
}

// browser sends every request to the server's port, whatever its host, as a tunnel does. It follows no redirect.
type browser struct {
	t       *testing.T
	server  *Server
	cookies map[string]*http.Cookie
}

type reply struct {
	status   int
	location string
	body     io.Reader
}

// request takes a line such as "GET https://box.example/", and headers such as "Origin: null".
func (b browser) request(line string, headers ...string) reply {
	method, link, _ := strings.Cut(line, " ")
	req := must(http.NewRequestWithContext(b.t.Context(), method, link, nil))
	req.URL.Scheme, req.URL.Host, req.Close = "http", b.server.address.loopback().hostAndPort(), true
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		req.Header.Set(name, value)
	}
	for _, cookie := range b.cookies {
		req.AddCookie(cookie)
	}
	resp, err := new(http.Transport).RoundTrip(req)
	if err != nil {
		b.t.Fatal(err)
	}
	b.t.Cleanup(func() { resp.Body.Close() })
	for _, cookie := range resp.Cookies() {
		if b.cookies[cookie.Name] = cookie; cookie.MaxAge < 0 {
			delete(b.cookies, cookie.Name)
		}
	}
	return reply{resp.StatusCode, resp.Header.Get("Location"), resp.Body}
}

func (b browser) expect(status int, line string, headers ...string) reply {
	b.t.Helper()
	got := b.request(line, headers...)
	if got.status != status {
		b.t.Errorf("%s with %q gets %d, want %d", line, headers, got.status, status)
	}
	return got
}

func openTunnel(t *testing.T) (browser, model.Web) {
	s := newServer(t, filepath.Join(t.TempDir(), "web.json"))
	return browser{t, s, map[string]*http.Cookie{}}, must(s.Listen(model.WebRequest{Origin: new(tunnel)}, streamOrReply))
}

func TestAnOriginIsWrittenAsABrowserWritesIt(t *testing.T) {
	for raw, want := range map[string]string{
		" HTTPS://Box.Example:443/ ": tunnel,
		"http://localhost:09000":     "http://localhost:9000",
		"http://box:443":             "http://box:443",
		"http://[0::1]:80":           "http://[::1]",
		"https://büro.example":       "https://xn--bro-hoa.example",
		"box.example":                "must start with https://",
		"localhost:9000":             "must start with https://",
		"https://":                   "name of one host",
		"https://*.example":          "name of one host",
		"https://me@box.example":     "user name",
		"https://box.example/covey":  "nothing may follow",
		"https://box.example?a":      "nothing may follow",
		"https://box.example:70000":  "from 1 to 65535",
		"https://box example":        "not a URL",
	} {
		if got, err := parseOrigin(raw); err == nil && got.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v (%v), want %q", raw, got, err, want)
		}
	}
}

func TestATunnelAdmitsItsOwnPagesAndLinksToThem(t *testing.T) {
	b, web := openTunnel(t)
	local := must(url.Parse(web.URL))
	b.expect(http.StatusUnauthorized, "GET "+tunnel+"/?"+local.RawQuery)
	b.expect(http.StatusSeeOther, "GET "+web.OriginURL)
	if c := b.cookies["__Host-covey-443"]; c == nil || !c.Secure || !c.HttpOnly || c.SameSite != http.SameSiteLaxMode || c.MaxAge <= 0 {
		t.Errorf("the cookies are %v", b.cookies)
	}

	link := []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document"}
	b.expect(http.StatusOK, "GET "+tunnel+"/?ask=1", link...)
	b.expect(http.StatusOK, "POST "+tunnel+"/api/runs", "Origin: "+tunnel)
	b.expect(http.StatusForbidden, "GET "+tunnel+"/api/runs", link...)
	b.expect(http.StatusForbidden, "GET "+tunnel+"/", "Sec-Fetch-Site: same-site", "Sec-Fetch-Dest: iframe")
	for _, from := range []string{"http://box.example", tunnel + ":8443", "http://" + local.Host, "null"} {
		b.expect(http.StatusForbidden, "POST "+tunnel+"/api/runs", "Origin: "+from)
	}
	b.expect(http.StatusForbidden, "GET https://other.example/")

	b.expect(http.StatusUnauthorized, "GET http://"+local.Host)
	b.expect(http.StatusSeeOther, "GET "+web.URL)
	if c := b.cookies["covey-"+local.Port()]; c == nil || c.Secure || c.SameSite != http.SameSiteStrictMode {
		t.Errorf("the cookies are %v", b.cookies)
	}
	b.expect(http.StatusOK, "POST http://localhost:"+local.Port()+"/api/runs", "Origin: http://localhost:"+local.Port())
	b.expect(http.StatusForbidden, "POST http://"+local.Host+"/api/runs", "Origin: "+tunnel)
}

func TestAnOriginLastsUntilItIsWithdrawn(t *testing.T) {
	b, first := openTunnel(t)
	b.expect(http.StatusSeeOther, "GET "+first.OriginURL)
	if err := b.server.Shutdown(t.Context()); err != nil {
		t.Fatal(err)
	}

	b.server = newServer(t, b.server.StateFile)
	listen := func(origin *string) model.Web {
		return must(b.server.Listen(model.WebRequest{Origin: origin}, streamOrReply))
	}
	if _, err := b.server.Listen(model.WebRequest{Origin: new("box")}, streamOrReply); err == nil || b.server.Origin() != "" {
		t.Errorf("a bad origin gives %v, and links lead to %q", err, b.server.Origin())
	}
	if listen(nil) != first || listen(new(tunnel+"/")) != first || b.server.Origin() != tunnel {
		t.Errorf("after a restart the addresses are %v, want %v", listen(nil), first)
	}

	stream := b.expect(http.StatusOK, "GET "+tunnel+"/api/events")
	if web := listen(new("")); web != (model.Web{URL: first.URL}) || !strings.HasPrefix(web.URL, b.server.Origin()+"/") {
		t.Errorf("without the origin the addresses are %v, and links lead to %q", web, b.server.Origin())
	}
	must(io.ReadAll(stream.body)) // it ends
	b.expect(http.StatusForbidden, "GET "+tunnel)
	listen(new(tunnel))
	b.expect(http.StatusUnauthorized, "GET "+tunnel)

	if web := listen(new(strings.Split(first.URL, "?")[0])); web.OriginURL != first.URL {
		t.Errorf("with its own origin for a tunnel, the addresses are %v", web)
	}
}

func TestSigningInLeadsToTheLinkThatWasOpened(t *testing.T) {
	b, web := openTunnel(t)
	const page = "Accept: text/html"
	signIn := func(address, want string) {
		t.Helper()
		if got := b.expect(http.StatusSeeOther, "GET "+address, page); got.location != want {
			t.Errorf("signing in leads to %q, want %q", got.location, want)
		}
	}

	notice := b.expect(http.StatusUnauthorized, "GET "+tunnel+"/agents/a%2Fb?step=x%231", page)
	if text := string(must(io.ReadAll(notice.body))); !strings.Contains(text, "covey web") {
		t.Errorf("the page says %s", text)
	}
	b.expect(http.StatusUnauthorized, "GET "+tunnel+"/favicon.ico")
	b.expect(http.StatusUnauthorized, "GET "+tunnel+"/?token=mistyped", page)
	signIn(web.OriginURL, "/agents/a%2Fb?step=x%231")
	signIn(tunnel+"/?token="+url.QueryEscape(web.OriginURL+" "), "/agents/a%2Fb?step=x%231")
	signIn(web.OriginURL+"&ask=1", "/?ask=1")
	b.expect(http.StatusOK, "GET "+tunnel+"/?ask=1", page)
	signIn(web.OriginURL, "/")

	for link, want := range map[string]string{
		"//other.example/a": "/other.example/a", `/\other.example`: "/%5Cother.example", "https://other.example/a": "/a",
		"/.//other.example": "/other.example", "/\t/other.example": "/", "javascript:alert(1)": "/",
	} {
		b.cookies["planted"] = &http.Cookie{Name: "__Host-covey-443-return", Value: url.QueryEscape(link)}
		signIn(web.OriginURL, want)
	}
}
