package rig_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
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

// TestCodexOffersItsTools shows that the tests which find these tools withheld could fail.
func TestCodexOffersItsTools(t *testing.T) {
	m := rigtest.New(t, rig.Codex)

	bareCodex(t, m, "hello")

	offered := m.Model.Ledger()[0].Tools
	// Newer releases defer the tools for goals, and name only their namespace.
	for _, names := range [][]string{{"exec_command"}, {"create_goal", "goals.*"}, {"collaboration.spawn_agent"}} {
		if !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(offered, name) }) {
			t.Errorf("none of %q is among %q", names, offered)
		}
	}
}
