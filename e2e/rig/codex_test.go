package rig_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

func bareCodex(t *testing.T, m *rigtest.Machine, task string) report {
	result := m.Run("codex", "exec", "--json", "--sandbox", "danger-full-access", task)
	var r report
	for line := range strings.Lines(result.Stdout) {
		var event struct {
			Type   string
			Thread string `json:"thread_id"`
			Item   struct{ Text string }
			Error  struct{ Message string }
			Usage  struct {
				Input  int64 `json:"input_tokens"`
				Cached int64 `json:"cached_input_tokens"`
				Output int64 `json:"output_tokens"`
			}
		}
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatalf("%v: %v", err, result)
		}
		switch used := event.Usage; event.Type {
		case "thread.started":
			r.session = event.Thread
		case "item.completed":
			r.reply = event.Item.Text
		case "turn.failed":
			r.reply, r.failed = event.Error.Message, true
		case "turn.completed":
			r.tokens = model.Tokens{Input: used.Input - used.Cached, Output: used.Output, CacheRead: used.Cached}
		}
	}
	return r
}

func TestCodexFollowsScript(t *testing.T) {
	m := rigtest.New(t, rig.Codex)
	m.WriteFile("it's.txt", "text to read\n")
	m.WriteFile("search.txt", "a needle in hay\n")
	m.Model.Script("look around",
		scripted.Say("Looking.").And(scripted.Shell("echo $((6 * 7)) from the shell")),
		scripted.Read("it's.txt").And(scripted.Grep("needle")).And(scripted.Write("new.txt", "one\ntwo\n")),
		scripted.Say("All seen."),
	)
	m.Model.Script("break", scripted.Fail(http.StatusBadRequest, "out of order"))

	got := bareCodex(t, m, "Please look around.")

	ledger := m.Model.Ledger()
	if want := (report{reply: "All seen.", session: ledger[0].Session, tokens: ledger.Totals().Tokens}); got != want || len(ledger) != 3 {
		t.Fatalf("after %d calls Codex reports %+v, want 3 and %+v", len(ledger), got, want)
	}
	results := strings.Join(ledger[2].Texts(scripted.ToolResult), "\n")
	for _, text := range []string{"42 from the shell", "text to read", "a needle in hay"} {
		if !strings.Contains(results, text) {
			t.Errorf("no tool result holds %q:\n%s", text, results)
		}
	}
	if data, err := os.ReadFile(filepath.Join(m.Project, "new.txt")); string(data) != "one\ntwo\n" {
		t.Errorf("new.txt holds %q (%v)", data, err)
	}
	if tools := ledger[0].Tools; !slices.Contains(tools, "exec") || !slices.Contains(tools, "collaboration.spawn_agent") {
		t.Errorf("the tools on offer are %q", tools)
	}
	if got := bareCodex(t, m, "break"); !got.failed || !strings.Contains(got.reply, "out of order") {
		t.Errorf("Codex reports %+v, want the API's error", got)
	}
}
