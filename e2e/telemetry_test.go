package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/export/telemetry/otlptest"
	"covey/internal/model"
)

const (
	callerTrace, callerSpan = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
	otlpEndpoint            = "OTEL_EXPORTER_OTLP_ENDPOINT="
)

func TestAMixedTreeIsOneTrace(t *testing.T) {
	m := rigtest.New(t, rig.Claude, rig.OpenCode2, rig.Codex)
	m.InstallCovey()
	m.WriteFile(m.SettingsFile(), `{
		"agents": {"a": {"harness": "claude"}, "b": {"harness": "opencode"}, "c": {"harness": "codex"}},
		"workflows": {"mixed": {"steps": [
			{"id": "a", "agent": "a", "prompt": "secret errand one: {task}"},
			{"id": "b", "agent": "b", "needs": [], "prompt": "secret errand two"},
			{"id": "c", "agent": "c", "needs": [], "prompt": "secret errand three"}]}}}`)
	for _, phrase := range []string{"secret errand one", "secret errand two", "secret errand three"} {
		m.Model.Script(phrase, scripted.Shell("sleep 0.5; echo secret output"), scripted.Say("secret reply"))
	}
	m.Model.Script("secret follow-up", scripted.Say("secret answer"))
	first, second, later := otlptest.Start(t), otlptest.Start(t), otlptest.Start(t)
	covey := func(variables []string, args ...string) rig.Result {
		return m.Run("env", slices.Concat(variables, []string{"covey"}, args)...)
	}

	root := decode[model.Run](t, covey([]string{
		otlpEndpoint + first.URL, "OTEL_EXPORTER_OTLP_HEADERS=x-key=hunter2", "TRACEPARENT=00-" + callerTrace + "-" + callerSpan + "-01",
	}, "--json", "workflow", "run", "--permissions", "allow", "mixed", "secret task"), 0)
	expect(t, m.Covey("daemon", "stop"), 0)
	live := first.Spans()
	expectTrace(t, live, query[[]model.Run](t, m, "ps", "--all"))
	if said := fmt.Sprint(live); strings.Contains(said, "secret") || first.Last().Header.Get("X-Key") != "hunter2" {
		t.Errorf("want the caller's header and no content, got %v and %s", first.Last().Header, said)
	}
	if stored, err := os.ReadFile(filepath.Join(query[model.DaemonInfo](t, m, "daemon", "status").Home, "covey.db")); err != nil || strings.Contains(string(stored), "hunter2") {
		t.Errorf("the store holds a header, or cannot be read: %v", err)
	}

	expect(t, m.Covey("export", root.ID), 2, "OTEL_EXPORTER_OTLP_ENDPOINT")
	expect(t, covey([]string{otlpEndpoint + later.URL, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true"},
		"export", root.ID), 0, fmt.Sprintf("Sent %d spans of 4 runs", len(live)), callerTrace)
	if got, want := outline(later.Spans()), outline(live); !slices.Equal(got, want) {
		t.Errorf("a later export has\n%s\nand the live one had\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	contains(t, fmt.Sprint(later.Spans()), "secret errand three", "echo secret output", "secret reply")

	worker := query[model.RunDetail](t, m, "show", root.ID).Children[0]
	expect(t, covey([]string{otlpEndpoint + second.URL}, "send", "--wait", worker.ID, "secret follow-up"), 0)
	more := second.WaitFor(func(s otlptest.Spans) bool { return len(s.Of("invoke_agent")) > 0 })
	if chats := more.Of("chat"); len(chats) != 1 || chats[0].Trace != callerTrace || len(first.Spans()) != len(live) {
		t.Errorf("want the follow-up's one call in the same trace, for its caller alone; got %+v", more)
	}

	expect(t, covey([]string{otlpEndpoint + "localhost"}, "send", worker.ID, "secret follow-up"), 0, "no trace is sent", "not an http or https URL")
	second.Close()
	expect(t, covey([]string{otlpEndpoint + second.URL}, "export", root.ID), 1, "connection refused")
	expect(t, covey([]string{otlpEndpoint + second.URL}, "doctor"), 0, "go to "+second.URL, "last failure", "connection refused")
}

// expectTrace checks that some spans tell of a tree's runs and usage, each once.
func expectTrace(t *testing.T, spans otlptest.Spans, tree []model.Run) {
	t.Helper()
	t.Log("\n" + strings.Join(outline(spans), "\n")) // shown if the test fails
	spanOf, seen := map[string]string{"": callerSpan}, map[string]bool{}
	for _, span := range spans {
		if span.Trace != callerTrace || seen[span.ID] || span.End.Before(span.Start) {
			t.Errorf("a span is astray, repeated or backwards: %+v", span)
		}
		seen[span.ID] = true
	}
	for _, run := range tree {
		own := spans.With("covey.run.id", run.ID)
		self := slices.Concat(own.Of("invoke_agent"), own.Of("invoke_workflow"))
		if len(self) != 1 || self[0].Parent != spanOf[run.ParentID] || !self[0].Start.Equal(*run.StartedAt) || !self[0].End.Equal(*run.EndedAt) {
			t.Fatalf("run %+v has the spans %+v", run, self)
		}
		spanOf[run.ID] = self[0].ID
		chats := own.Of("chat")
		used := run.Usage
		if int64(len(chats)) != used.Calls || chats.Sum("gen_ai.usage.output_tokens") != used.Output ||
			chats.Sum("gen_ai.usage.cache_write.input_tokens") != used.CacheWrite ||
			chats.Sum("gen_ai.usage.input_tokens") != used.Input+used.CacheRead+used.CacheWrite {
			t.Errorf("%s used %+v, and has the calls %+v", run.Title, used, chats)
		}
		tools := own.Of("execute_tool")
		if !run.IsGroup() && len(tools) != 1 {
			t.Errorf("%s has the tool calls %+v", run.Title, tools)
		}
		for _, step := range slices.Concat(chats, tools) {
			if step.Parent != self[0].ID || step.Start.Before(self[0].Start) || step.End.After(self[0].End) {
				t.Errorf("%+v is not within %+v", step, self[0])
			}
		}
		if run.IsWorker() && tools[0].End.Sub(tools[0].Start) < 100*time.Millisecond {
			t.Errorf("a command of half a second has the span %+v", tools[0])
		}
	}
}

// outline has a line for each span, with what no export may change.
func outline(spans otlptest.Spans) (lines []string) {
	for _, s := range spans {
		const clock = "04:05.000"
		lines = append(lines, fmt.Sprint(s.Parent, " ", s.Start.Format(clock), " ", s.End.Format(clock), " ", s.Trace, " ", s.ID, " ", s.Name,
			" ", cmp.Or(s.Attributes["gen_ai.provider.name"], "-")))
	}
	slices.Sort(lines)
	return lines
}
