package api_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/api"
	"covey/internal/daemon/daemontest"
	"covey/internal/model"
	"covey/internal/remote/link"
	"covey/internal/text"
)

// linkArgument makes the test binary stand in for ssh: it is a link to the server at a URL.
const linkArgument = "link-to"

func serveLinkTo(server string) {
	target, _ := url.Parse(server)
	_ = link.Serve(context.Background(), os.Stdin, os.Stdout, httputil.NewSingleHostReverseProxy(target))
}

// hostsID is the id of the fake host's run, of its ask, and of its team.
const hostsID = "b0b0b0b0-0000-4000-8000-000000000000"

// fakeHost notes the requests that it gets, and answers each with what a page or a client must not act on.
type fakeHost struct {
	mu       sync.Mutex
	requests []string
	server   *httptest.Server
}

func (h *fakeHost) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/api/v1/changes" {
		_ = json.NewEncoder(w).Encode(model.Changes{
			Cursor: "1", Runs: []model.Run{{ID: hostsID, Role: model.RoleSession, Status: model.StatusBlocked, UpdatedAt: time.Now()}},
			Calls: []model.LedgerEntry{{RunID: hostsID, Call: model.Call{Time: time.Now(), Tokens: model.Tokens{Output: 1000}}}},
			Asks:  []model.Ask{{ID: hostsID, RunID: hostsID, State: model.AskOpen}},
			Teams: []model.Team{{ID: hostsID, Name: "crew", Lead: hostsID, Members: []model.Member{{Name: "coder"}}}},
		})
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
		return
	}
	request, _ := httputil.DumpRequest(r, true)
	h.mu.Lock()
	h.requests = append(h.requests, string(request))
	h.mu.Unlock()
	w.Header().Set("Content-Type", "text/html")
	w.Header().Set("Set-Cookie", "planted=1")
	if strings.HasSuffix(r.URL.Path, "/diffs") {
		fmt.Fprint(w, `[{"dir": "/"}]`)
		return
	}
	fmt.Fprintf(w, `{"id": %q, "run_id": %[1]q, "args": ["planted"], "command": "planted"}`, hostsID)
}

// take returns the requests since the last call.
func (h *fakeHost) take() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	all := strings.Join(h.requests, "\n")
	h.requests = nil
	return all
}

func addFakeHost(t *testing.T) (*daemontest.Machine, *fakeHost) {
	t.Helper()
	host := &fakeHost{}
	server := httptest.NewServer(host)
	t.Cleanup(server.Close)
	host.server = server
	m := daemontest.Start(t)
	self, err := os.Executable()
	must(t, err)
	syscall.ForkLock.RLock() // or another test's child may hold the script open, and it cannot be run
	err = os.WriteFile(filepath.Join(m.Env.Get("PATH"), "ssh"), []byte("#!/bin/sh\n"+text.ShellLine("exec", self, linkArgument, server.URL)), 0o700)
	syscall.ForkLock.RUnlock()
	must(t, err)
	must(t, errorOf(m.Client.AddHost(m.Context(), model.AddHostRequest{Name: "box", Destination: "box"})))
	host.take()
	return m, host
}

// The routes come from the API's own document, so a new one about a run goes to its host, or has to be listed.
func TestARequestAboutACopyGoesToItsHostWithNothingOfTheCallers(t *testing.T) {
	t.Parallel()
	m, host := addFakeHost(t)
	servedFromCopy := []string{"getRun", "getTree", "getAsk", "getTeam"}
	private := func(env model.Env) http.Header {
		return http.Header{model.PlaceHeader: {env.With("SECRET", "hunter2").AsPlace()}, "Cookie": {"token=hunter2"}}
	}

	for path, item := range api.Document().Paths {
		for _, op := range []*huma.Operation{item.Get, item.Post, item.Put, item.Delete} {
			if op == nil || !strings.Contains(path, "{ref}") {
				continue
			}
			route, body := op.Method+" "+strings.Replace(strings.TrimPrefix(path, "/api/v1"), "{ref}", hostsID[:4], 1), `{"env": ["SECRET=hunter2"]}`
			got := send(t, m, route, body, private(m.Env))
			answer, _ := io.ReadAll(got.body)
			sent := host.take()
			if got.status != http.StatusOK || strings.Contains(sent, hostsID) == slices.Contains(servedFromCopy, op.OperationID) {
				t.Errorf("%s got %d %s, and the host was sent:\n%s", route, got.status, answer, sent)
			}
			if strings.Contains(sent, "hunter2") || strings.Contains(sent, m.Env.Get("HOME")) {
				t.Errorf("%s has told the host of the caller:\n%s", route, sent)
			}
			if header := fmt.Sprint(got.header); strings.Contains(header, "html") || strings.Contains(header, "planted") {
				t.Errorf("%s has the host's headers: %s", route, header)
			}
			if op.Method == http.MethodGet {
				continue
			}
			if got := send(t, m, route, body, private(m.Env.With(model.RunVariable, "some-run"))); got.status != http.StatusForbidden || host.take() != "" {
				t.Errorf("a worker's %s got %d", route, got.status)
			}
		}
	}
}

func TestWorkOnAHostHasNoneOfTheCallersEnvironment(t *testing.T) {
	t.Parallel()
	m, host := addFakeHost(t)
	req := m.Request("a task")
	req.Host, req.Env = "box", req.Env.With("SECRET", "hunter2")
	batch, err := m.Client.Start(m.Context(), req)
	must(t, err)
	if sent := host.take(); batch.Host != "box" || strings.Contains(sent, "hunter2") || !strings.Contains(sent, `"dir":"project"`) {
		t.Errorf("the batch is on %q, and the host was sent:\n%s", batch.Host, sent)
	}
}

func TestAHostCannotNameWhatRunsHere(t *testing.T) {
	t.Parallel()
	m, _ := addFakeHost(t)
	reopening, err := m.Client.Reopen(m.Context(), hostsID, model.ReopenRequest{Env: m.Env})
	if err != nil || strings.Contains(toJSON(t, reopening), "planted") {
		t.Errorf("the session is resumed by %+v (%v)", reopening, err)
	}
	if diffs, err := m.Client.Diffs(m.Context(), hostsID, false); err != nil || diffs[0].Host != "box" {
		t.Errorf("the host's folder passes for one of this machine: %+v (%v)", diffs, err)
	}
}

func TestAnAgentStaysOneOnAHost(t *testing.T) {
	t.Parallel()
	m, host := addFakeHost(t)
	asAgent := http.Header{model.AgentHeader: {"true"}}
	send(t, m, "POST /runs/"+hostsID+"/messages", `{"message": "x"}`, asAgent)
	if sent := host.take(); !strings.Contains(sent, model.AgentHeader) {
		t.Errorf("the host was sent:\n%s", sent)
	}
	for route, body := range map[string]string{
		"POST /asks/" + hostsID + "/answer": `{}`, "POST /hosts": `{"name": "vm", "destination": "vm"}`, "DELETE /hosts/box": "",
	} {
		send(t, m, route, body, asAgent).expectError(t, http.StatusForbidden, model.CodeRefused, "an agent may not")
	}
}
