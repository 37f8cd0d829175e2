package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"covey/internal/api/client"
	"covey/internal/daemon/daemontest"
	"covey/internal/model"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fakeDaemon serves a handler on a machine's socket, for what a sound daemon of this release would not say.
func fakeDaemon(t *testing.T, m *daemontest.Machine, handler http.HandlerFunc) net.Listener {
	t.Helper()
	must(t, m.Dir.Create())
	listener, err := net.Listen("unix", m.Dir.Socket())
	must(t, err)
	server := &http.Server{Handler: handler}
	go server.Serve(listener) //nolint:errcheck // it ends when it is closed
	t.Cleanup(func() { server.Close() })
	return listener
}

// It runs alone, since a process that another test forks keeps a closed socket open for a moment.
func TestWithoutADaemon(t *testing.T) {
	m := daemontest.New(t)
	if _, err := m.Client.Asks(m.Context()); !errors.Is(err, client.ErrNoDaemon) {
		t.Errorf("with no socket, got %v", err)
	}

	killed := fakeDaemon(t, m, http.NotFound).(*net.UnixListener)
	killed.SetUnlinkOnClose(false)
	must(t, killed.Close())
	if _, err := m.Client.Asks(m.Context()); !errors.Is(err, client.ErrNoDaemon) {
		t.Errorf("with a stale socket, got %v", err)
	}

	tooLarge := m.Request(strings.Repeat("x", model.MaxRequestSize))
	if _, err := m.Client.Start(m.Context(), tooLarge); err == nil || err.Error() != model.ErrTooLarge().Error() {
		t.Errorf("a request that is too large should not be sent, but got %v", err)
	}
}

func TestAReferenceStaysOneSegmentOfThePath(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	for _, ref := range []string{"..", ".", "../daemon", "a/tree", "a?b#c", "100% é"} {
		_, err := m.Client.Run(m.Context(), ref)
		if !model.IsNotFound(err) || !strings.Contains(err.Error(), fmt.Sprintf("no run is named %q", ref)) {
			t.Errorf("the run %q gives %v", ref, err)
		}
	}
}

func TestARequestCarriesThePlaceAndOnlyTheFiltersThatAreSet(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	requests := make(chan *http.Request, 1)
	fakeDaemon(t, m, func(w http.ResponseWriter, r *http.Request) {
		requests <- r
		fmt.Fprint(w, "[]")
	})

	query := model.RunQuery{All: true, Title: "a&b", Status: []model.Status{model.StatusFailed, model.StatusIdle}}
	_, err := m.Client.Runs(m.Context(), query)
	must(t, err)

	r := <-requests
	if want := "all=true&status=failed%2Cidle&title=a%26b"; r.URL.RawQuery != want {
		t.Errorf("the query is %s, want %s", r.URL.RawQuery, want)
	}
	if place, _ := url.ParseQuery(r.Header.Get(model.PlaceHeader)); place.Get("PWD") != m.Project {
		t.Errorf("the place is %v", place)
	}
}

func TestAnswersThatAreNoResult(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		status int
		body   string
		want   model.Error
	}{
		"an error of the daemon's": {
			http.StatusConflict, `{"code": "conflict", "message": "not now", "fix": "Wait.", "field": "when"}`,
			model.Error{Code: model.CodeConflict, Message: "not now", Fix: "Wait.", Field: "when"},
		},
		"an error in plain text": {
			http.StatusBadGateway, "oops", model.Error{Code: model.CodeInternal, Message: "the daemon answered 502 Bad Gateway"},
		},
		"a result that is cut short": {
			http.StatusOK, `[{"id":`, model.Error{Code: model.CodeInternal, Message: "read the daemon's answer: unexpected EOF"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := daemontest.New(t)
			fakeDaemon(t, m, func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
			})
			if _, err := m.Client.Asks(m.Context()); err == nil || *model.AsError(err) != c.want {
				t.Errorf("got %#v, want %+v", err, c.want)
			}
		})
	}
}

func TestEventsResumeUntilManyConnectionsBringNone(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	streamAfter := map[string]string{
		"0": "retry: 1000\n\nid: 1\ndata: {\"seq\":1}\n\n: heartbeat\n\nevent: settings\ndata: {}\n\nid: 2\ndata: {\"seq\":2}\n\nid: 3\ndata: {\"se",
		"2": "id: 3\ndata: {\"seq\":3}\n\n",
	}
	var connections atomic.Int32
	fakeDaemon(t, m, func(w http.ResponseWriter, r *http.Request) {
		connections.Add(1)
		fmt.Fprint(w, streamAfter[r.URL.Query().Get("after")])
	})

	var seqs []int64
	var last error
	for event, err := range m.Client.Events(m.Context(), 0, "") {
		last = err
		if err == nil {
			seqs = append(seqs, event.Seq)
		}
	}

	if !slices.Equal(seqs, []int64{1, 2, 3}) || !errors.Is(last, client.ErrLost) || connections.Load() < 10 {
		t.Errorf("%d connections gave the events %v, and then %v", connections.Load(), seqs, last)
	}
}

func TestEventsEndWithTheirContext(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	fakeDaemon(t, m, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "data: {\"seq\":1}\n\n")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	ctx, cancel := context.WithCancel(m.Context())
	defer cancel()

	var last error
	for _, err := range m.Client.Events(ctx, 0, "") {
		last = err
		cancel()
	}

	if !errors.Is(last, context.Canceled) {
		t.Errorf("the events end with %v, though the daemon is not lost", last)
	}
}

func TestAllUsageFromAnOlderDaemonDoesNotPassForAProjects(t *testing.T) {
	t.Parallel()
	query := client.UsageQuery{Project: "shop"}
	older := daemontest.New(t)
	fakeDaemon(t, older, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"total":{"calls":7}}`) })
	if report, err := older.Client.Usage(older.Context(), query); err == nil {
		t.Errorf("the report is %+v", report)
	}

	current := daemontest.Start(t)
	_, err := current.Client.Usage(current.Context(), query)
	must(t, err)
}
