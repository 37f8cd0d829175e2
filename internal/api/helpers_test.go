package api_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"covey/internal/api/client"
	"covey/internal/daemon/daemontest"
	"covey/internal/model"
	"covey/internal/run/keeper"
	"covey/internal/sys/statedir"
)

// stopArgument makes the test binary ask the daemon of a state folder to stop, and print the error.
const stopArgument = "stop-daemon"

func TestMain(m *testing.M) {
	keeper.KeepIfAsked()
	if len(os.Args) == 3 && os.Args[1] == linkArgument {
		serveLinkTo(os.Args[2])
		return
	}
	if len(os.Args) == 3 && os.Args[1] == stopArgument {
		_, err := client.New(statedir.Dir(os.Args[2]), nil).Stop(context.Background(), true)
		fmt.Println(err)
		return
	}
	goleak.VerifyTestMain(m)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// reply is a response whose body closes with the test.
type reply struct {
	status int
	header http.Header
	body   io.Reader
}

// send makes a request such as "GET /runs" over the socket, with none of the client's checks.
func send(t *testing.T, m *daemontest.Machine, route, body string, header http.Header) reply {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	req, err := http.NewRequestWithContext(m.Context(), method, "http://covey/api/v1"+path, strings.NewReader(body))
	must(t, err)
	if header != nil {
		req.Header = header
	}
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", m.Dir.Socket())
	}}
	resp, err := transport.RoundTrip(req)
	must(t, err)
	t.Cleanup(func() { resp.Body.Close() })
	return reply{resp.StatusCode, resp.Header, resp.Body}
}

// expectError checks a reply's status and its error, and returns the error.
func (r reply) expectError(t *testing.T, status int, code model.Code, text string) model.Error {
	t.Helper()
	var problem model.Error
	err := json.NewDecoder(r.body).Decode(&problem)
	if err != nil || r.status != status || problem.Code != code || !strings.Contains(problem.Sentences(), text) {
		t.Errorf("got %d with %+v (%v), want %d with the code %s and %q", r.status, problem, err, status, code, text)
	}
	return problem
}

// expectCode checks an error that the client has returned.
func expectCode(t *testing.T, err error, code model.Code, text string) {
	t.Helper()
	if err == nil || model.AsError(err).Code != code || !strings.Contains(err.Error(), text) {
		t.Errorf("got %#v, want the code %s and %q", err, code, text)
	}
}

func toJSON(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	must(t, err)
	return string(data)
}

func expectNoRuns(t *testing.T, m *daemontest.Machine) {
	t.Helper()
	if runs, err := m.Client.Runs(m.Context(), model.RunQuery{All: true}); err != nil || len(runs) > 0 {
		t.Errorf("there are the runs %+v (%v)", runs, err)
	}
}
