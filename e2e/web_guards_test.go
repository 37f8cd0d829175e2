package e2e

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/export/telemetry/otlptest"
	"covey/internal/model"
)

// visitor makes a browser's requests, one at a time.
type visitor struct {
	t      *testing.T
	m      *rigtest.Machine
	signIn *url.URL
	cookie *http.Cookie
}

func visit(t *testing.T, m *rigtest.Machine) *visitor {
	t.Helper()
	result := m.Covey("web", "--no-open")
	signIn, err := url.Parse(strings.TrimSpace(result.Stdout))
	if err != nil || signIn.Hostname() != "127.0.0.1" {
		t.Fatalf("want an address on loopback (%v), got %v", err, result)
	}
	v := &visitor{t: t, m: m, signIn: signIn}
	header, _ := v.expect(http.StatusSeeOther, "GET "+signIn.RequestURI(), "")
	v.cookie, err = http.ParseSetCookie(header.Get("Set-Cookie"))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// open makes a request such as "GET /", with headers as names and values in turn, and checks its status.
func (v *visitor) open(status int, route, body string, headers ...string) (http.Header, io.Reader) {
	v.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	req, err := http.NewRequestWithContext(v.m.Context(), method, "http://"+v.signIn.Host+path, strings.NewReader(body))
	if err != nil {
		v.t.Fatal(err)
	}
	if v.cookie != nil {
		req.AddCookie(v.cookie)
	}
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		v.t.Fatal(err)
	}
	v.t.Cleanup(func() { resp.Body.Close() })
	if resp.StatusCode != status {
		start, _ := bufio.NewReader(resp.Body).ReadString('\n')
		v.t.Fatalf("%s with %q: want %d, got %s: %s", route, headers, status, resp.Status, start)
	}
	return resp.Header, resp.Body
}

func (v *visitor) expect(status int, route, body string, headers ...string) (http.Header, string) {
	v.t.Helper()
	header, reader := v.open(status, route, body, headers...)
	answer, err := io.ReadAll(reader)
	if err != nil {
		v.t.Fatal(err)
	}
	return header, string(answer)
}

func fetch[T any](v *visitor, status int, route, body string) (value T) {
	v.t.Helper()
	_, answer := v.expect(status, strings.Replace(route, " ", " /api/v1", 1), body)
	if err := json.Unmarshal([]byte(answer), &value); err != nil {
		v.t.Fatalf("%s: %v in %s", route, err, answer)
	}
	return value
}

func (v *visitor) agent(name string) model.CatalogAgent {
	v.t.Helper()
	agents := fetch[model.Catalog](v, http.StatusOK, "GET /agents", "").Agents
	i := slices.IndexFunc(agents, func(a model.CatalogAgent) bool { return a.Name == name })
	if i < 0 {
		v.t.Fatalf("no agent %s in %+v", name, agents)
	}
	return agents[i]
}

func TestWebGuards(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t)
	v := visit(t, m)
	port, token := v.signIn.Port(), v.signIn.Query().Get("token")
	if c := v.cookie; !c.HttpOnly || c.SameSite != http.SameSiteStrictMode || !strings.HasSuffix(c.Name, port) {
		t.Errorf("the cookie is %v", c)
	}
	for path, want := range map[string]string{"/runs?tab=x&": "/runs?tab=x", "//elsewhere.test/?": "/elsewhere.test/"} {
		if header, _ := v.expect(http.StatusSeeOther, "GET "+path+"token="+token, ""); header.Get("Location") != want {
			t.Errorf("signing in at %s leads to %s", path, header.Get("Location"))
		}
	}

	stranger := &visitor{t: t, m: m, signIn: v.signIn}
	for _, route := range []string{"GET /", "GET /assets/index.js", "GET /api/v1/runs", "GET /api/v1/events", "POST /api/v1/agents"} {
		header, body := stranger.expect(http.StatusUnauthorized, route, "")
		contains(t, body, "covey web")
		contains(t, header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
		contains(t, header.Get("X-Content-Type-Options")+header.Get("Referrer-Policy"), "nosniff", "no-referrer")
		stranger.expect(http.StatusUnauthorized, route+"?token=wrong", "", "Cookie", v.cookie.Name+"=wrong")
		v.expect(http.StatusForbidden, route, "", "Host", "elsewhere.test:"+port)
		v.expect(http.StatusForbidden, route, "", "Sec-Fetch-Site", "same-site")
		for _, origin := range []string{"http://elsewhere.test", "http://127.0.0.1", "null"} {
			v.expect(http.StatusForbidden, route, "", "Origin", origin)
		}
	}
	v.expect(http.StatusOK, "GET /api/v1/runs", "", "Origin", "http://"+v.signIn.Host)
	for _, path := range []string{"daemon/stop", "hooks/claude", "tools/task", "web"} {
		v.expect(http.StatusNotFound, "POST /api/v1/"+path, "{}")
	}

	expect(t, m.Covey("web", "--no-open"), 0, v.signIn.String())
	expect(t, m.Covey("web", "--no-open", "--port", "1"), 2, "port "+port+" already")
	expect(t, m.Run("env", model.RunVariable+"=1", "covey", "web", "--no-open"), 2, "a worker may not")
	if info, err := os.Stat(filepath.Join(fetch[model.DaemonInfo](v, http.StatusOK, "GET /daemon", "").Home, "web.json")); err != nil || info.Mode() != 0o600 {
		t.Errorf("the token's file is %v (%v)", info, err)
	}

	expect(t, m.Covey("daemon", "stop"), 0)
	expect(t, m.Covey("web", "--no-open"), 0, v.signIn.String())
	v.expect(http.StatusOK, "GET /api/v1/runs", "")
}

func TestWebEditBindsTheNextRun(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	m.WriteFile(".covey/covey.json", `{"agents": {"poet": {"permissions": "allow"}}}`)
	m.Model.Script("a haiku", scripted.Say("done"))
	expect(t, m.Covey("trust"), 0)
	collector := otlptest.Start(t)
	m.Env = append(m.Env, otlpEndpoint+collector.URL)
	v := visit(t, m)
	edit := func(version, changes string) string {
		return `{"version": "` + version + `", "changes": ` + changes + `}`
	}

	first := v.agent("poet").Version
	if problem := fetch[model.Error](v, http.StatusBadRequest, "PUT /agents/poet", edit(first, `{"recursion": {"max_tokens": -1}}`)); problem.Field != "recursion.max_tokens" {
		t.Errorf("the error is %+v", problem)
	}
	if poet := fetch[model.CatalogAgent](v, http.StatusOK, "PUT /agents/poet", edit(first, `{"prompt": "Answer in verse."}`)); poet.Permissions != model.PolicyAllow {
		t.Errorf("the edit cost the file its trust: %+v", poet)
	}
	v.expect(http.StatusConflict, "PUT /api/v1/agents/poet", edit(first, `{"prompt": "Answer in prose."}`))

	batch := fetch[model.Batch](v, http.StatusOK, "POST /runs", `{"agent": "poet", "tasks": ["a haiku"]}`)
	expect(t, m.Covey("wait", batch.ID), 0, "done")
	collector.WaitFor(func(s otlptest.Spans) bool { return len(s.With("gen_ai.agent.name", "poet")) > 1 })
	contains(t, m.Model.Ledger().For("a haiku")[0].System, "Answer in verse.")
	if stats := v.agent("poet").Stats; stats.Runs != 1 || stats.Completed != 1 || stats.Usage.Calls == 0 {
		t.Errorf("the agent's stats are %+v", stats)
	}
	_, audit := v.expect(http.StatusOK, "GET /api/v1/audit?action=settings", "")
	contains(t, audit, "changed agent poet")

	_, events := v.open(http.StatusOK, "GET /api/v1/events", "")
	m.WriteFile(".claude/agents/critic.md", "---\nname: critic\n---\nJudge.\n")
	for lines := bufio.NewScanner(events); lines.Text() != "event: settings"; {
		if !lines.Scan() {
			t.Fatalf("the stream ended without news of the new agent: %v", lines.Err())
		}
	}
}
