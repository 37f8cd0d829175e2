package codex

import (
	"fmt"
	"strings"
	"testing"

	"covey/internal/harness"
	"covey/internal/harness/historytest"
	"covey/internal/model"
)

func line(kind, payload string) string {
	return `{"timestamp":"2026-03-01T10:00:00Z","type":"` + kind + `","payload":{` + payload + `}}`
}

func event(kind, rest string) string {
	return line("event_msg", strings.TrimSuffix(`"type":"`+kind+`",`+rest, ","))
}

func response(kind, rest string) string { return line("response_item", `"type":"`+kind+`",`+rest) }

// header gives a thread an age by its name: a is older than b.
func header(id, forkedFrom string) string {
	return line("session_meta", fmt.Sprintf(`"id":%q,"forked_from_id":%q,"cwd":"/app","timestamp":"2026-03-01T09:%02d:00Z"`, id, forkedFrom, id[0]-'a'))
}

func count(total, last int) string {
	return event("token_count", fmt.Sprintf(`"info":{"total_token_usage":{"input_tokens":%d},"last_token_usage":{"input_tokens":%d}}`, total, last))
}

func usageRecord(id string, total, used int) string {
	return line("token_usage_record", fmt.Sprintf(`"response_id":%q,"usage":{"input_tokens":%d},"thread_token_usage":{"input_tokens":%d}`, id, used, total))
}

func rollouts(threads ...[]string) historytest.Files {
	files := historytest.Files{}
	for i, lines := range threads {
		files[fmt.Sprintf(".codex/sessions/%d.jsonl", i)] = []byte(strings.Join(lines, "\n") + "\n")
	}
	return files
}

func TestCounting(t *testing.T) {
	source := []string{header("a", ""), count(100, 100), count(300, 200)}
	started, reply := event("task_started", ""), event("agent_message", `"message":"Done."`)
	totalOnly := func(total int) string {
		return event("token_count", fmt.Sprintf(`"info":{"total_token_usage":{"input_tokens":%d}}`, total))
	}
	for name, c := range map[string]struct {
		threads [][]string
		want    map[string]int64
	}{
		"a repeated event": {
			[][]string{{header("a", ""), count(100, 100), count(100, 100), event("token_count", `"info":null`), count(100, 40), count(300, 200)}},
			map[string]int64{"a": 300},
		},
		"a total that starts again": {
			[][]string{{header("a", ""), count(500, 500), count(70, 70), count(100, 30)}},
			map[string]int64{"a": 600},
		},
		"totals alone": {
			[][]string{{header("a", ""), totalOnly(100), totalOnly(250), totalOnly(20)}},
			map[string]int64{"a": 270},
		},
		"events, then records after a resume, then events again": {
			[][]string{{
				header("a", ""), count(100, 100),
				started, usageRecord("r1", 200, 200), count(100, 100), count(300, 200), usageRecord("r2", 250, 50),
				started, count(350, 50), count(357, 7),
			}},
			map[string]int64{"a": 357},
		},
		"unrelated threads with the same counters": {
			[][]string{source, {header("b", ""), count(100, 100), count(300, 200)}},
			map[string]int64{"a": 300, "b": 300},
		},
		"a fork that replays, and its own fork": {
			[][]string{
				{header("c", "b"), count(100, 100), count(300, 200), count(350, 50), count(357, 7)},
				{header("b", "a"), count(100, 100), count(300, 200), count(350, 50)},
				source,
			},
			map[string]int64{"a": 300, "b": 50, "c": 7},
		},
		"a fork that inherits the total": {
			[][]string{source, {header("b", "a"), count(350, 50), count(357, 7)}},
			map[string]int64{"a": 300, "b": 57},
		},
		"a fork that starts at zero": {
			[][]string{source, {header("b", "a"), count(40, 40), count(400, 360)}},
			map[string]int64{"a": 300, "b": 400},
		},
		"a fork that repeats its source's last call": {
			[][]string{
				{header("a", ""), usageRecord("r1", 100, 100), usageRecord("r2", 300, 200)},
				{header("b", "a"), event("thread_settings_applied", `"thread_id":"b"`), started, count(300, 200)},
			},
			map[string]int64{"a": 300, "b": 0},
		},
		"twin forks that spend the same": {
			[][]string{
				source,
				{header("b", "a"), event("thread_settings_applied", `"thread_id":"b"`), reply, count(350, 50)},
				{header("c", "a"), event("thread_settings_applied", `"thread_id":"c"`), reply, count(350, 50)},
			},
			map[string]int64{"a": 300, "b": 50, "c": 50},
		},
	} {
		t.Run(name, func(t *testing.T) {
			files := rollouts(c.threads...)
			check(t, "totals", totals(historytest.Read(t, New(), files)), c.want)
			historytest.CheckSplits(t, New(), files)
		})
	}
}

func TestCallsHaveTheirModelAndTier(t *testing.T) {
	tier := func(name string) string {
		return event("thread_settings_applied", `"thread_settings":{"model":"asked","service_tier":`+name+`}`)
	}
	files := rollouts([]string{
		header("a", ""), tier(`"priority"`), count(1, 1), usageRecord("r1", 3, 2),
		tier(`"default"`), line("token_usage_record", `"response_id":"r2","model":"served","usage":{"input_tokens":3}`),
		tier(`"fast"`), usageRecord("r3", 10, 4),
		event("thread_settings_applied", `"thread_settings":{"model":"asked"}`), usageRecord("r4", 15, 5),
	}, []string{header("b", "a"), tier(`"priority"`), line("token_usage_record", `"thread_id":"a","response_id":"r4","usage":{"input_tokens":5}`)})
	var got []string
	for _, call := range historytest.Read(t, New(), files).Sessions["a"].Calls {
		got = append(got, fmt.Sprint(call.Input, " ", call.Model, " ", call.Fast))
	}
	check(t, "calls", got, []string{"1 asked true", "2 asked true", "3 served false", "4 asked true", "5 asked false"})
	historytest.CheckSplits(t, New(), files)
}

func TestOnlyUnreadUsageIsReported(t *testing.T) {
	for record, isReported := range map[string]bool{
		line("world_state", `"full":true`):                                               false,
		line("budget_changed", `"max_output_tokens":9000,"note":"{\"input_tokens\":5}"`): false,
		line("compacted", `"latest_token_usage_record":{"usage":{"input_tokens":5}}`):    false,
		event("mood_changed", `"usage":{"input_tokens":0}`):                              false,
		event("mcp_tool_call_end", `"call_id":"c","result":{"input_tokens":5}`):          false,
		event("token_count", `"info":null,"rate_limits":{}`):                             false,
		`{"record_type":"state"}`:                                                        false,
		line("model_call", `"usage":{"input_tokens":5}`):                                 true,
		event("response_billed", `"usage":{"outputTokens":5}`):                           true,
		event("token_count", `"info":{"by_model":[{"input_tokens":5}]}`):                 true,
		line("token_usage_record", `"usage":{"in":5}`):                                   true,
	} {
		const path = ".codex/sessions/0.jsonl"
		skips := historytest.Read(t, New(), rollouts([]string{header("a", ""), record})).Skips[path]
		check(t, "reports of "+record, len(skips) == 1 && skips[0].Lossy && !skips[0].Damaged, isReported)
		check(t, "silence on "+record, len(skips) == 0, !isReported)
	}
}

func TestUnknownLayoutIsReported(t *testing.T) {
	const path = ".codex/sessions/rollout-a.jsonl"
	got := historytest.Read(t, New(), historytest.Files{path: []byte(`{"v":2,"thread":"a"}` + "\n" + `{"v":2,"spent":[5,1]}` + "\n")})
	check(t, "skips", got.Skips[path], []harness.Skip{{Reason: "rollout in an unknown layout", Where: "1", Lossy: true}})
}

func TestTokensDoNotOverlap(t *testing.T) {
	usage := `"usage":{"input_tokens":100,"cached_input_tokens":60,"cache_write_input_tokens":10,"output_tokens":9,"reasoning_output_tokens":4}`
	got := historytest.Read(t, New(), rollouts([]string{header("a", ""), line("token_usage_record", usage)}))
	check(t, "tokens", got.Usage().Tokens, model.Tokens{Input: 30, CacheRead: 60, CacheWrite: 10, Output: 9})
}
