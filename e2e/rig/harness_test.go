package rig_test

import (
	"encoding/json"
	"maps"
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

// report is what a bare harness says of one task.
type report struct {
	reply, session string
	tokens         model.Tokens
	cost           model.USD
	failed         bool
}

var bare = map[rig.Harness]func(t *testing.T, m *rigtest.Machine, task string) report{
	rig.Claude:   bareClaude,
	rig.OpenCode: bareOpenCode,
	rig.Codex:    bareCodex,
}

func bareClaude(t *testing.T, m *rigtest.Machine, task string) report {
	result := m.Run("claude", "-p", task, "--output-format", "json", "--allowedTools", "Bash,Write,Grep")
	var out struct {
		Result  string
		Session string    `json:"session_id"`
		IsError bool      `json:"is_error"`
		Cost    model.USD `json:"total_cost_usd"`
		Usage   struct {
			Input      int64 `json:"input_tokens"`
			Output     int64 `json:"output_tokens"`
			CacheRead  int64 `json:"cache_read_input_tokens"`
			CacheWrite int64 `json:"cache_creation_input_tokens"`
		}
	}
	if err := json.Unmarshal([]byte(result.Stdout), &out); err != nil {
		t.Fatalf("%v: %v", err, result)
	}
	return report{reply: out.Result, session: out.Session, tokens: model.Tokens(out.Usage), cost: out.Cost, failed: out.IsError}
}

func bareOpenCode(t *testing.T, m *rigtest.Machine, task string) report {
	result := m.Run("opencode", "run", "--format", "json", task)
	var r report
	for line := range strings.Lines(result.Stdout) {
		var event struct {
			Type, SessionID string
			Error           struct{ Data struct{ Message string } }
			Part            struct {
				Text   string
				Cost   model.USD
				Tokens struct {
					Input, Output, Reasoning int64
					Cache                    struct{ Read, Write int64 }
				}
			}
		}
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatalf("%v: %v", err, result)
		}
		r.session = event.SessionID
		switch used := event.Part.Tokens; event.Type {
		case "text":
			r.reply = event.Part.Text
		case "error":
			r.reply, r.failed = event.Error.Data.Message, true
		case "step_finish":
			r.cost += event.Part.Cost
			r.tokens.Input += used.Input
			r.tokens.Output += used.Output + used.Reasoning
			r.tokens.CacheRead += used.Cache.Read
			r.tokens.CacheWrite += used.Cache.Write
		}
	}
	return r
}

func TestHarnessFollowsScript(t *testing.T) {
	wantCost := map[rig.Harness]model.USD{rig.Claude: model.Dollars(0.0063), rig.OpenCode: model.Dollars(0.004842)}
	rigtest.Each(t, slices.Sorted(maps.Keys(bare)), func(t *testing.T, m *rigtest.Machine, h rig.Harness) {
		m.WriteFile("read.txt", "text to read\n")
		m.WriteFile("search.txt", "a needle in hay\n")
		m.Model.Script("look around",
			scripted.Say("Looking.").And(scripted.Shell("echo $((6 * 7)) from the shell")),
			scripted.Read("read.txt").And(scripted.Grep("needle")).And(scripted.Write("new.txt", "written")),
			scripted.Say("All seen.").Using(scripted.Usage{Input: 100, Output: 20, CacheRead: 1000, CacheWrite5m: 4, CacheWrite1h: 10}),
		)

		got := bare[h](t, m, "Please look around.")

		ledger := m.Model.Ledger()
		want := report{reply: "All seen.", session: ledger[0].Session, tokens: ledger.Totals().Tokens, cost: wantCost[h]}
		if got != want {
			t.Errorf("the harness reports %+v, want %+v", got, want)
		}
		if totals := ledger.Totals(); totals.Calls != 3 || totals.Counted() != 834 {
			t.Fatalf("the ledger has %+v, want 3 calls and 834 counted tokens", totals)
		}
		results := strings.Join(ledger.For("look around")[2].Texts(scripted.ToolResult), "\n")
		for _, text := range []string{"42 from the shell", "text to read", "a needle in hay"} {
			if !strings.Contains(results, text) {
				t.Errorf("no tool result holds %q:\n%s", text, results)
			}
		}
		if data, err := os.ReadFile(filepath.Join(m.Project, "new.txt")); strings.TrimSuffix(string(data), "\n") != "written" {
			t.Errorf("new.txt holds %q (%v)", data, err)
		}
	})
}

func TestHarnessGivesUpOnFailure(t *testing.T) {
	wantRequests := map[rig.Harness]int{rig.Claude: 1, rig.OpenCode: 6, rig.Codex: 1}
	rigtest.Each(t, slices.Sorted(maps.Keys(bare)), func(t *testing.T, m *rigtest.Machine, h rig.Harness) {
		m.Model.Script("break", scripted.Fail(http.StatusBadGateway, "out of order"))

		got := bare[h](t, m, "break")

		if !got.failed || !strings.Contains(got.reply, "out of order") {
			t.Errorf("the harness reports %+v, want the API's error", got)
		}
		if n := len(m.Model.Ledger().For("break")); n != wantRequests[h] {
			t.Errorf("the harness tried %d times, want %d", n, wantRequests[h])
		}
	})
}
