package webserver

import (
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"testing"
	"testing/fstest"

	"go.uber.org/goleak"

	"covey/internal/model"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// serveOnce starts a server and shuts it down, and returns the URL that it had.
func serveOnce(t *testing.T, stateFile string) *url.URL {
	t.Helper()
	s := &Server{StateFile: stateFile, Files: fstest.MapFS{}, Log: slog.New(slog.DiscardHandler)}
	web, err := s.Listen(model.WebRequest{}, http.NotFoundHandler())
	if err != nil {
		t.Fatal(err)
	}
	if err := s.Shutdown(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Listen(model.WebRequest{}, http.NotFoundHandler()); err == nil || model.AsError(err).Code != model.CodeConflict {
		t.Errorf("after the shutdown, Listen gives %v", err)
	}
	parsed, err := url.Parse(web.URL)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestATokenIsKeptOnlyWithItsPort(t *testing.T) {
	stateFile := filepath.Join(t.TempDir(), "web.json")
	first := serveOnce(t, stateFile)
	if again := serveOnce(t, stateFile); *again != *first {
		t.Fatalf("a restart moved the address from %s to %s", first, again)
	}

	other, err := net.Listen("tcp4", first.Host)
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	if moved := serveOnce(t, stateFile); moved.Host == first.Host || moved.RawQuery == first.RawQuery {
		t.Errorf("with the port of %s taken, the address is %s", first, moved)
	}
}
