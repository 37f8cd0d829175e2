package claude_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"covey/internal/harness"
	"covey/internal/harness/historytest"
	"covey/internal/model"
)

func of(session, line string) string { return with(`"sessionId":"`+session+`"`, line) }

func TestLinesOfAnotherSession(t *testing.T) {
	ofFork := []string{of(fork, user("Task of B")), of(fork, say("b", "tool_use", 50)), of(fork, `{"type":"custom-title","customTitle":"Name of B"}`)}
	own := transcript(0, of(root, user("Task of A")), of(root, say("a", "end_turn", 5)))
	for name, test := range map[string]struct {
		files historytest.Files
		want  []string
	}{
		"after its own": {
			historytest.Files{rootFile: slices.Concat(own, transcript(2, ofFork...)), forkFile: transcript(2, ofFork...)},
			[]string{"fork < | | Name of B | working | 50", "root < | | Task of A | done | 5"},
		},
		"before its own": {
			historytest.Files{rootFile: slices.Concat(transcript(2, ofFork...), own), forkFile: transcript(2, ofFork...)},
			[]string{"fork < | | Name of B | working | 50", "root < | | Task of A | done | 5"},
		},
		"in no other file": {
			historytest.Files{rootFile: slices.Concat(own, transcript(2, ofFork...))},
			[]string{"root < | | Task of A | done | 55"},
		},
		"alone, in a copy": {
			historytest.Files{rootFile: transcript(2, ofFork...)},
			[]string{"root < | | Task of B | working | 50"},
		},
	} {
		t.Run(name, func(t *testing.T) { wantTree(t, read(t, test.files), test.want...) })
	}
}

func TestTitlesOfSummariesAndCommands(t *testing.T) {
	summary := func(leaf string) string { return `{"type":"summary","summary":"Summed","leafUuid":"` + leaf + `"}` }
	goal := user("<command-name>/goal</command-name><command-message>goal</command-message><command-args>Make the tests pass</command-args>")
	start, done := user("Go"), say("a", "end_turn", 1)
	for _, test := range []struct {
		want  string
		lines []string
	}{
		{"Go", []string{summary("elsewhere"), start, done}},
		{"Go", []string{start, done, summary("elsewhere")}},
		{"Summed", []string{summary("u2"), start, done}},
		{"Summed", []string{start, done, user("More"), summary("u1")}},
		{"/goal Make the tests pass", []string{goal, user("<local-command-stdout>Goal set"), with(`"isMeta":true`, user("Keep at it")), done, start}},
		{"Go", []string{user("<command-name>/model</command-name><command-args>opus</command-args>"), start, done}},
	} {
		if got := read(t, historytest.Files{rootFile: transcript(0, test.lines...)}).Sessions[root].Title; got != test.want {
			t.Errorf("got %q, want %q after %q", got, test.want, test.lines)
		}
	}
}

func TestARelocatedSessionIsInItsNewFolder(t *testing.T) {
	history := read(t, historytest.Files{rootFile: transcript(0, user("Go"), `{"type":"relocated","relocatedCwd":"/app"}`, say("a", "end_turn", 1))})
	if cwd := history.Sessions[root].Cwd; cwd != "/app" || len(history.Skips) > 0 {
		t.Errorf("it is in %q, and %v was skipped", cwd, history.Skips)
	}
}

func TestResponsesThatShareAnID(t *testing.T) {
	const long = "msg_01ABCDEFGHIJKLMNOP"
	text := func(id string, input int) string {
		return assistant(id, "end_turn", fmt.Sprintf(`"input_tokens":%d`, input), `{"type":"text","text":"Done."}`)
	}
	tool := func(id string, input int) string {
		return assistant(id, "tool_use", fmt.Sprintf(`"input_tokens":%d`, input), `{"type":"tool_use","id":"t","name":"Bash"}`)
	}
	ref := func(request, line string) string { return with(`"requestRef":"`+request+`"`, line) }
	returned := result("t", "", false)
	for name, test := range map[string]struct {
		lines func(id string) []string
		want  int64
	}{
		"a prompt between":      {func(id string) []string { return []string{text(id, 10), user("More"), text(id, 10)} }, 20},
		"a result between":      {func(id string) []string { return []string{tool(id, 10), returned, tool(id, 15)} }, 25},
		"two requests":          {func(id string) []string { return []string{ref("1", tool(id, 10)), returned, ref("2", tool(id, 10))} }, 20},
		"blocks of one":         {func(id string) []string { return []string{text(id, 10), tool(id, 10)} }, 10},
		"a tool returns early":  {func(id string) []string { return []string{tool(id, 10), returned, tool(id, 10)} }, 10},
		"one request, and more": {func(id string) []string { return []string{ref("1", tool(id, 10)), returned, ref("1", text(id, 15))} }, 15},
	} {
		for _, id := range []string{"relay", long} {
			lines := transcript(0, test.lines(id)...)
			for copied, files := range map[string]historytest.Files{"alone": {rootFile: lines}, "forked": {rootFile: lines, forkFile: lines}} {
				if got := read(t, files).Usage().Input; got != test.want {
					t.Errorf("%s, %s, as %s: got %d tokens, want %d", name, copied, id, got, test.want)
				}
			}
		}
	}

	history := read(t, historytest.Files{
		rootFile: transcript(0, user("Go"), text("relay", 1200), user("More"), text("relay", 1500)),
		forkFile: transcript(9, user("Other"), text("relay", 700)),
	})
	if a, b := history.Usage(root), history.Usage(fork); a.Input != 2700 || a.Calls != 2 || b.Input != 700 {
		t.Errorf("two sessions behind one relay used %+v and %+v", a, b)
	}
}

func TestCallsWithinAMessage(t *testing.T) {
	const id = "msg_01ABCDEFGHIJKLMNOP"
	fallback := func(declinedOutput int) string {
		return fmt.Sprintf(`"output_tokens":3000,"cache_read_input_tokens":59000,"iterations":[`+
			`{"type":"message","model":"fable","output_tokens":%d,"cache_creation_input_tokens":9000},`+
			`{"type":"fallback_message","model":"opus","output_tokens":3000,"cache_read_input_tokens":59000}]`, declinedOutput)
	}
	served := model.Tokens{Output: 3000, CacheRead: 59000}
	for usage, want := range map[string][]model.Call{
		fallback(600): {
			{ID: "claude:" + id, Model: "fable", Tokens: model.Tokens{Output: 600, CacheWrite: 9000}},
			{ID: "claude:" + id + "#1", Model: "opus", Tokens: served},
		},
		fallback(0): {{ID: "claude:" + id, Model: "opus", Tokens: served}},
		`"output_tokens":1,"speed":"fast","inference_geo":"us","server_tool_use":{"web_search_requests":2}`: {
			{ID: "claude:" + id, Model: "opus", Tokens: model.Tokens{Output: 1}, Fast: true, USOnly: true, WebSearches: 2},
		},
	} {
		got := read(t, historytest.Files{rootFile: transcript(0, assistant(id, "end_turn", usage, ""))}).Sessions[root].Calls
		if diff := cmp.Diff(want, got, cmpopts.IgnoreTypes(time.Time{})); diff != "" {
			t.Errorf("%s: -want +got:\n%s", usage, diff)
		}
	}
}

func TestCostStateIsABill(t *testing.T) {
	const state = `{"type":"cost-state","modelUsage":{"opus":{"outputTokens":1,"costUSD":0.5},"opus[1m]":{"outputTokens":2,"webSearchRequests":1,"costUSD":1}}}`
	bill := model.Bill{Model: "opus", Time: time.Date(2026, 1, 1, 0, 0, 1, 0, time.UTC), Tokens: model.Tokens{Output: 3}, WebSearches: 1, Cost: model.Dollars(1.5)}
	for line, want := range map[string][]model.Bill{
		state: {bill},
		with(`"hasUnknownModelCost":true`, state): nil,
		of(fork, state): nil,
		`{"type":"cost-state","modelUsage":{"opus":{"outputTokens":1,"costUSD":1e300}}}`: nil,
	} {
		file := append(transcript(0, user("Go"), say("a", "end_turn", 3)), line+"\n"...)
		if diff := cmp.Diff(want, read(t, historytest.Files{rootFile: file}).Sessions[root].Bills, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: -want +got:\n%s", line, diff)
		}
	}
}

func TestOnlyALossIsASkip(t *testing.T) {
	for line, want := range map[string][]harness.Skip{
		`{"type":"novelty","note":"\"usage\": is quoted","max_tokens":5}`: nil,
		`{"type":"novelty","message":{"content":"Hello"}}`:                {{Reason: `unknown record type "novelty"`, Where: "2"}},
		`{"type":"novelty","spent":{"outputTokens":5}}`:                   {{Reason: `unknown record type "novelty"`, Where: "2", Lossy: true}},
		`{"type":"assistant","message":{"usage":{"spent":5}}}`:            {{Reason: "reply without token counts", Where: "2", Lossy: true}},
	} {
		if diff := cmp.Diff(want, read(t, historytest.Files{rootFile: transcript(0, user("Go"), line)}).Skips[rootFile]); diff != "" {
			t.Errorf("%s: -want +got:\n%s", line, diff)
		}
	}
}
