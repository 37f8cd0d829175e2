package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"covey/e2e/rig"
	"covey/internal/model"
)

const (
	storedRuns     = 10_000
	runsPerSession = 4
	longTraceSteps = 10_000
)

// webFigures is what web/e2e/bench.ts measures.
type webFigures struct {
	Pages []struct {
		Name, SlowestCall string
		P95MS             float64
	}
	ColdTraceMS, TraceMS, LateStepMS, ScriptBytes float64
}

// tracedRun is what "covey show" reports.
type tracedRun struct {
	model.RunDetail
	Steps []model.Step `json:"steps"`
}

func web(ctx context.Context, m *rig.Machine) error {
	browser, err := m.Browser()
	if err != nil {
		return err
	}
	long, err := storeRuns(ctx, m)
	if err != nil {
		return err
	}
	if err := awaitSearchIndex(ctx, m); err != nil {
		return err
	}
	late := long.Steps[longTraceSteps*9/10]
	out, err := browser.Run(ctx, "bench.ts", "LONG_RUN="+long.ID, "LATE_STEP="+late.ID)
	if err != nil {
		return err
	}
	var figures webFigures
	if err := json.Unmarshal([]byte(out), &figures); err != nil {
		return fmt.Errorf("read the browser's figures: %w", err)
	}
	for _, page := range figures.Pages {
		report(page.Name+", slowest API call, p95", page.P95MS, 100, " ms", page.SlowestCall)
	}
	report(fmt.Sprintf("opening a trace of %d steps", longTraceSteps), figures.TraceMS, 1000, " ms", "median, from a new page load")
	report("the same, before the daemon has cached it", figures.ColdTraceMS, 1000, " ms", "once")
	report("the same, by a link to a late step", figures.LateStepMS, 1000, " ms", "median")
	report("gzipped script of the first page", figures.ScriptBytes/1000, 250, " KB", "")
	return nil
}

// storeRuns has covey index a month of short sessions with subagents, and returns the one long session.
func storeRuns(ctx context.Context, m *rig.Machine) (tracedRun, error) {
	const sessions, month = storedRuns / runsPerSession, 30 * 24 * time.Hour
	var session string
	for n := range sessions {
		session = fmt.Sprintf("00000000-0000-4000-8000-%012d", n)
		cwd := fmt.Sprintf("/home/dev/src/proj%02d", n%25)
		path := filepath.Join(m.ClaudeProjects(), strings.ReplaceAll(cwd, "/", "-"), session)
		start := time.Now().Add(-time.Hour - month/sessions*time.Duration(sessions-n))
		calls := 10
		if n == sessions-1 {
			calls = longTraceSteps / 2
		}
		files := map[string]string{path + ".jsonl": conversation(session, "", cwd, start, calls)}
		for child := 1; child < runsPerSession; child++ {
			agent := fmt.Sprintf("a%d-%d", n, child)
			name := filepath.Join(path, "subagents", "agent-"+agent)
			files[name+".jsonl"] = conversation(session, agent, cwd, start, 10)
			files[name+".meta.json"] = `{"agentType":"Explore","description":"explore"}`
		}
		for name, content := range files {
			if err := m.WriteFile(name, content); err != nil {
				return tracedRun{}, err
			}
		}
	}

	runs, err := query[[]model.Run](ctx, m, "ps", "--all")
	if err != nil {
		return tracedRun{}, err
	}
	long, err := query[tracedRun](ctx, m, "show", session)
	if err == nil && (len(runs) != storedRuns || len(long.Steps) < longTraceSteps) {
		err = fmt.Errorf("covey holds %d runs, and the long one has %d steps", len(runs), len(long.Steps))
	}
	return long, err
}

// conversation is a Claude Code transcript in which each call is two steps: the model's and a tool's.
func conversation(session, agent, cwd string, at time.Time, calls int) string {
	var out strings.Builder
	line := func(role, message string, args ...any) {
		at = at.Add(200 * time.Millisecond)
		fmt.Fprintf(&out, `{"type":%q,"uuid":"%s%s-%d","sessionId":%[2]q,"agentId":%[3]q,"isSidechain":%[5]t,"cwd":%q,"timestamp":%q,"message":{"role":%[1]q,%[8]s}}`+"\n",
			role, session, agent, out.Len(), agent != "", cwd, at.Format(time.RFC3339Nano), fmt.Sprintf(message, args...))
	}
	const reply = `"id":"msg_%s","model":"claude-sonnet-4-5","usage":{"input_tokens":100,"output_tokens":50},"stop_reason":%q,"content":[%s]`
	line("user", `"content":"Read the parser"`)
	for n := range calls {
		id := fmt.Sprint(session, agent, "-", n)
		line("assistant", reply, id, "tool_use", fmt.Sprintf(`{"type":"tool_use","id":%q,"name":"Read","input":{"file_path":"part%d.go"}}`, id, n))
		line("user", `"content":[{"type":"tool_result","tool_use_id":%q,"content":"package parser","is_error":%t}]`, id, n%10 == 9)
	}
	line("assistant", reply, session+agent, "end_turn", `{"type":"text","text":"It is read."}`)
	return out.String()
}
