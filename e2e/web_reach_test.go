package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// TestWebReachesAPhone runs web/e2e/reach.ts through an https proxy: an ask's link, and then a long trace.
func TestWebReachesAPhone(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	browser := m.Browser()

	links := make(chan string, 10)
	ntfy := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "touch shipped") {
			links <- r.Header.Get("Click")
		}
	}))
	defer ntfy.Close()
	m.WriteFile(m.SettingsFile(), fmt.Sprintf(`{"notifications": {"webhook": {"url": "%s/secret-topic", "format": "ntfy"}}}`, ntfy.URL))
	tunnel, signIn := openTunnel(t, m)
	expect(t, m.Covey("doctor", "--test-webhook"), 0, "the test was posted", "links lead to "+tunnel)

	m.Model.Script("Ship it", scripted.Shell("touch shipped"), scripted.Say("Shipped."))
	expect(t, m.Covey("run", "--detach", "Ship it"), 0)
	m.Eventually(func() error {
		if len(links) == 0 {
			return fmt.Errorf("no ask was posted to %s", ntfy.URL)
		}
		return nil
	})
	link := <-links
	if !strings.HasPrefix(link, tunnel+"/?ask=") || strings.Contains(link, "token") {
		t.Fatalf("the link is %s", link)
	}

	transcript := filepath.Join(m.ClaudeProjects(), "-src-shop", longSession+".jsonl")
	m.WriteFile(transcript, longTranscript(1000))
	expect(t, m.Covey("ps", "--all"), 0, "Read every part")
	_, err := browser.Run(m.Context(), "reach.ts", "TUNNEL_SIGN_IN_URL="+signIn, "LINK="+link,
		"LONG_RUN="+longSession, "TRANSCRIPT="+transcript, "SCREENSHOTS="+os.Getenv("SCREENSHOTS"))
	if err != nil {
		t.Fatal(err)
	}
	wantFiles(t, m, map[string]bool{"shipped": true})

	ntfy.Close()
	failed := m.Covey("doctor", "--test-webhook")
	expect(t, failed, 1, "connection refused")
	if strings.Contains(failed.Stdout, "secret-topic") {
		t.Errorf("the doctor shows the webhook's URL:\n%s", failed.Stdout)
	}
}

// openTunnel serves the web UI behind a proxy like Tailscale's, and returns the proxy's origin and the address that signs in there.
func openTunnel(t *testing.T, m *rigtest.Machine) (origin, signIn string) {
	tunnel := httptest.NewUnstartedServer(nil)
	origin = "https://localhost:" + strings.TrimPrefix(tunnel.Listener.Addr().String(), "127.0.0.1:")
	var web model.Web
	if err := json.Unmarshal([]byte(m.Covey("web", "--no-open", "--json", "--origin", origin).Stdout), &web); err != nil {
		t.Fatal(err)
	}
	local, err := url.Parse(web.URL)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: local.Scheme, Host: local.Host})
	quiet := slog.NewLogLogger(slog.DiscardHandler, slog.LevelError) // a browser hangs up on much
	proxy.ErrorLog, tunnel.Config.ErrorLog, tunnel.Config.Handler = quiet, quiet, proxy
	tunnel.StartTLS()
	t.Cleanup(tunnel.Close)
	return origin, web.OriginURL
}

const longSession = "00000000-0000-4000-8000-000000000001"

// longTranscript is a session of Claude Code in mid-turn: a prompt, and then a model call and a tool's for each part. Every hundredth fails.
func longTranscript(parts int) string {
	var out strings.Builder
	at := time.Now().Add(-time.Second * 10)
	line := func(role, message string, args ...any) {
		at = at.Add(time.Millisecond)
		fmt.Fprintf(&out, `{"type":%q,"uuid":"line-%d","sessionId":%q,"cwd":"/src/shop","timestamp":%q,"message":{"role":%[1]q,%[5]s}}`+"\n",
			role, out.Len(), longSession, at.Format(time.RFC3339Nano), fmt.Sprintf(message, args...))
	}
	line("user", `"content":"Read every part"`)
	for n := 1; n <= parts; n++ {
		line("assistant", `"id":"msg_%d","model":"claude-sonnet-4-5","usage":{"input_tokens":100,"output_tokens":50},"stop_reason":"tool_use",`+
			`"content":[{"type":"tool_use","id":"read-%[1]d","name":"Read","input":{"file_path":"part%[1]d.go"}}]`, n)
		line("user", `"content":[{"type":"tool_result","tool_use_id":"read-%d","content":"%s the end of part %[1]d.","is_error":%[3]t}]`,
			n, strings.Repeat("filler ", 60), n%100 == 0)
	}
	return out.String()
}
