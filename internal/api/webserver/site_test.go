package webserver

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
)

func get(s site, path string, header http.Header) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	r.Header = header
	s.ServeHTTP(w, r)
	return w
}

func TestSite(t *testing.T) {
	script := strings.Repeat("run();", 100)
	s := newSite(fstest.MapFS{indexFile: {Data: []byte("index")}, "assets/a1.js": {Data: []byte(script)}}, "")
	for path, want := range map[string]string{"/": "index", "/agents/v1.2/team": "index", "/assets/a1.js": script, "/assets/gone.js": "404 page not found\n"} {
		if got := get(s, path, nil).Body.String(); got != want {
			t.Errorf("%s gives %q, want %q", path, got, want)
		}
	}
	compressed := get(s, "/assets/a1.js", http.Header{"Accept-Encoding": {"gzip, br"}})
	if h := compressed.Header(); h.Get("Content-Encoding") != "gzip" || compressed.Body.Len() >= len(script) || !strings.Contains(h.Get("Cache-Control"), "immutable") {
		t.Errorf("a script comes as %d bytes with %v", compressed.Body.Len(), h)
	}
	if again := get(s, "/", http.Header{"If-None-Match": {get(s, "/", nil).Header().Get("ETag")}}); again.Code != http.StatusNotModified {
		t.Errorf("an unchanged index gives %d", again.Code)
	}
	if unbuilt := get(newSite(fstest.MapFS{}, "Build it."), "/", nil); !strings.Contains(unbuilt.Body.String(), "Build it.") {
		t.Errorf("a binary without the UI says %q", unbuilt.Body)
	}
}
