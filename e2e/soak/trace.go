package main

import (
	"fmt"
	"strings"
	"time"

	"covey/internal/model"
)

// longTrace shows the whole of a session in which each model call has run a command.
func longTrace(t *trial) string {
	const calls, session = 50_000, "11111111-2222-4333-8444-555555555555"
	var transcript strings.Builder
	at := time.Now().Add(-24 * time.Hour)
	record := func(role, message string, args ...any) {
		at = at.Add(100 * time.Millisecond)
		fmt.Fprintf(&transcript, `{"type":%q,"uuid":%q,"sessionId":%q,"cwd":"/project","timestamp":%q,"message":{"role":%[1]q,%[5]s}}`+"\n",
			role, model.NewID(), session, at.UTC().Format(time.RFC3339Nano), fmt.Sprintf(message, args...))
	}
	record("user", `"content":"a long task"`)
	for i := range calls {
		record("assistant", `"id":"msg_%d","model":"claude-haiku-4-5","stop_reason":"tool_use","usage":{"input_tokens":10,"output_tokens":5},`+
			`"content":[{"type":"tool_use","id":"toolu_%[1]d","name":"Bash","input":{"command":"make part-%[1]d"}}]`, i)
		record("user", `"content":[{"type":"tool_result","tool_use_id":"toolu_%d","content":"%s end of part"}]`, i, strings.Repeat("output ", 300))
	}
	t.must(t.machine.WriteFile(t.machine.Env.Get("HOME")+"/.claude/projects/-project/"+session+".jsonl", transcript.String()))
	query[model.UsageReport](t, "usage")
	t.stopDaemon() // the next one's peak is not that of the index

	shown := t.covey("show", "--full", session)
	whole := strings.Count(strings.Join(strings.Fields(shown.Stdout), " "), "end of part")
	t.expect(shown.Status == 0 && whole == calls, "%d outputs are shown whole: %s", whole, shown.Stderr)
	return fmt.Sprintf("%d calls in %d MiB; peak %d MiB", calls, transcript.Len()>>20, t.peakMiB())
}
