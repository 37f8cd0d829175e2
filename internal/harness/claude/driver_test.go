package claude_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"covey/e2e/rig"
	"covey/e2e/scripted"
	"covey/internal/harness"
	"covey/internal/harness/claude"
	"covey/internal/harness/harnesstest"
	"covey/internal/harness/historytest"
	"covey/internal/model"
)

func TestMain(m *testing.M) { harnesstest.Main(m) }

func newDriver(*testing.T) harness.Driver { return claude.New() }

func newBench(t *testing.T) *harnesstest.Bench { return harnesstest.NewBench(t, rig.Claude, newDriver) }

func writeSettings(b *harnesstest.Bench, settings string) {
	b.WriteFile(filepath.Join(b.Home, ".claude", "settings.json"), settings)
}

func lastResults(b *harnesstest.Bench) string {
	ledger := b.Model.Ledger()
	return strings.Join(ledger[len(ledger)-1].Texts(scripted.ToolResult), "\n")
}

func TestDriver(t *testing.T) {
	t.Parallel()
	harnesstest.Run(t, rig.Claude, newDriver)
}

func TestWorkerAsksWhateverTheUsersMode(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	writePlan, presentPlan := scripted.Plan("1. Touch a file.")
	b.Model.Script("make a plan",
		scripted.Tool("EnterPlanMode", map[string]any{}),
		scripted.Shell("touch while-planning"),
		writePlan, presentPlan,
		scripted.Shell("touch planned"),
	)
	for _, mode := range []string{"bypassPermissions", "auto"} {
		writeSettings(b, `{"permissions": {"defaultMode": "`+mode+`"}, "skipAutoPermissionPrompt": true, "useAutoModeDuringPlan": true}`)
		w := b.Start(t, b.Spec("make a plan"))
		for _, want := range []model.Ask{
			{Kind: model.AskPermission, Detail: "touch while-planning"},
			{Kind: model.AskPlan, Detail: "1. Touch a file."},
			{Kind: model.AskPermission, Detail: "touch planned"},
		} {
			got := w.NextAsk()
			if got.Kind != want.Kind || got.Detail != want.Detail {
				t.Fatalf("in the mode %s, got %+v, want %+v", mode, got, want)
			}
			w.Answer(got, model.Answer{Allow: got.Kind == model.AskPlan})
		}
		w.WantReply(scripted.Finished)
	}
}

func TestAgentRulesJoinTheUsers(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	writeSettings(b, `{"permissions": {"deny": ["Bash(touch a-user-denies)"]}}`)
	b.Model.Script("follow the rules",
		scripted.Shell("touch a-granted"),
		scripted.Shell("touch a-user-denies"),
		scripted.Shell("touch a-agent,denies"),
		scripted.Tool("Bash", map[string]any{"command": "touch a-in-background", "run_in_background": true}),
		scripted.Shell("echo harmless"),
	)
	spec := b.Spec("follow the rules")
	spec.Tools.Rules = []model.ToolRule{
		{Tool: "Bash", Pattern: "touch *", Action: model.PolicyDeny},
		{Tool: "Bash", Pattern: "touch *", Action: model.PolicyAllow},
		{Tool: "Bash", Pattern: "touch a-agent,denies", Action: model.PolicyDeny},
		{Tool: "Bash", Pattern: "echo *", Action: model.PolicyAsk},
		{Tool: "WebSearch", Pattern: "*", Action: model.PolicyDeny},
	}

	w := b.Start(t, spec)
	ask := w.NextAsk()
	w.Answer(ask, model.Answer{})
	w.WantReply(scripted.Finished)

	if ask.Summary != "echo harmless" {
		t.Errorf("the worker asked about %q", ask.Summary)
	}
	if made, _ := filepath.Glob(filepath.Join(b.Project, "a-*")); !slices.Equal(made, []string{filepath.Join(b.Project, "a-granted")}) {
		t.Errorf("the worker made %q, want only a-granted:\n%s", made, lastResults(b))
	}
	if offered := b.Model.Ledger()[0].Tools; slices.Contains(offered, "WebSearch") || !slices.Contains(offered, "WebFetch") {
		t.Errorf("the tools on offer are %q, want WebFetch without WebSearch", offered)
	}
}

func TestTranscriptMatchesTheStream(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	surcharged := scripted.Usage{Input: 10, Output: 5, Fast: true, USOnly: true, WebSearches: 2}
	b.Model.Script("say and do", scripted.Say("Doing.").And(scripted.Shell("touch done")).Using(surcharged), scripted.Say("Did."))
	b.Model.Script("and this", scripted.Say("Did."))

	w := b.Start(t, b.Spec("say and do"))
	ask := w.NextAsk()
	w.Send(harness.Command{Message: "and this"})
	w.Answer(ask, model.Answer{Allow: true})
	w.WantReply("Did.")

	files := historytest.Load(t, filepath.Join(b.Home, ".claude", "projects"), ".claude/projects")
	history := historytest.Read(t, claude.New(), files)
	session := history.Sessions[w.Reserved]
	if session.Result != "Did." || session.Turn.State != model.TurnDone || len(history.Skips) > 0 || len(w.Steps) < 5 {
		t.Fatalf("the history of the reserved session %q is %+v", w.Reserved, history)
	}
	same := []cmp.Option{
		cmpopts.IgnoreTypes(time.Time{}),
		cmpopts.SortSlices(func(a, b model.Step) bool { return a.ID < b.ID }),
		cmpopts.SortSlices(func(a, b model.Call) bool { return a.ID < b.ID }),
	}
	if diff := cmp.Diff(w.Steps, session.Steps, same...) + cmp.Diff(w.Calls, session.Calls, same...); diff != "" {
		t.Errorf("-stream +transcript:\n%s", diff)
	}
	if first := w.Calls[0]; !first.Fast || !first.USOnly || first.WebSearches != 2 {
		t.Errorf("the first call has lost its surcharges: %+v", first)
	}
	if diff := cmp.Diff(w.Bills, session.Bills[:min(len(session.Bills), 1)], same...); diff != "" || len(w.Bills) != 1 {
		t.Errorf("want one bill; -stream +transcript:\n%s", diff)
	}
}

func TestCompactionIsCounted(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.Model.Script("fill the context",
		scripted.Shell("echo one"),
		scripted.Shell("echo two").Using(scripted.Usage{Input: 190_000, Output: 5, CacheWrite1h: 30}),
	)
	b.Model.Script("Respond with TEXT ONLY", scripted.Say("<summary>Two echoes.</summary>"))
	b.Model.Script("Two echoes.", scripted.Say(scripted.Finished))
	spec := b.Spec("fill the context")
	spec.Env = spec.Env.With("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "100000")

	w := b.Start(t, spec)
	w.WantReply(scripted.Finished)

	w.WantTotals(b.Model.Ledger())
	if notes := w.StepsOf(model.StepNote); len(notes) != 1 || notes[0].Label != "Compacted the conversation" {
		t.Errorf("got the notes %+v, want one of the compaction", notes)
	}
}

func TestFaultsBeforeTheModel(t *testing.T) {
	t.Parallel()
	b := newBench(t)

	t.Run("no login", func(t *testing.T) {
		spec := b.Spec("hello")
		spec.Env = spec.Env.Without("ANTHROPIC_API_KEY")
		if e, ok := errors.AsType[*model.Error](b.Driver.Check(b.Context(), spec)); !ok || !strings.Contains(e.Fix, "claude auth login") {
			t.Errorf("Check returned %#v, want the way to log in", e)
		}
		b.Start(t, spec).WantFault(harness.CauseSetup, "claude auth login")

		writeSettings(b, `{"apiKeyHelper": "echo not-a-key"}`)
		if err := b.Driver.Check(b.Context(), spec); err != nil {
			t.Errorf("with a key from the settings, Check returned %v", err)
		}
	})
	t.Run("a hook blocks the prompt", func(t *testing.T) {
		writeSettings(b, `{"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "echo $((6 * 7)) >&2; exit 2"}]}]}}`)
		b.Start(t, b.Spec("hello")).WantFault(harness.CauseTask, ": 42")
	})
	t.Run("no such session", func(t *testing.T) {
		spec := b.Spec("hello")
		spec.Resume = "11111111-1111-4111-8111-111111111111"
		b.Start(t, spec).WantFault(harness.CauseTask, "No conversation found")
	})
	if n := len(b.Model.Ledger()); n != 0 {
		t.Errorf("the model got %d requests", n)
	}
}

func TestRetries(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.Env = b.Env.With("CLAUDE_CODE_MAX_RETRIES", "10")
	b.Model.Script("stumble", scripted.Say("Recovered.").FailFirst(1, 529, "Overloaded"))
	b.Model.Script("be rejected", scripted.Fail(http.StatusUnauthorized, "invalid key"))
	stumbling, rejected := b.Start(t, b.Spec("stumble")), b.Start(t, b.Spec("be rejected"))

	stumbling.WantReply("Recovered.")
	stumbling.WantTotals(b.Model.Ledger())
	if notes := stumbling.StepsOf(model.StepNote); len(notes) != 1 || !strings.Contains(notes[0].Label, "overloaded") {
		t.Errorf("got the notes %+v, want one of the retry", notes)
	}
	rejected.WantFault(harness.CauseSetup, "claude auth login")
	if n := len(b.Model.Ledger().For("be rejected")); n > 4 {
		t.Errorf("a rejected key was tried %d times", n)
	}
}

// The programs here are shell scripts, since the real one cannot be made to misbehave.
func TestBrokenProgram(t *testing.T) {
	const (
		start = `echo '{"type":"system","subtype":"init","session_id":"s"}'; `
		reply = `echo '{"type":"result","subtype":"success","num_turns":1}'; `
		// take acknowledges the prompt by echoing it.
		take = `head -n 1; `
		huge = `head -c 9000000 /dev/zero | tr '\0' x; `
	)
	tests := map[string]struct {
		script string
		cause  harness.Cause // none for success
		reason string
	}{
		"crash":              {start + `echo 'out of memory' >&2; kill -9 $$`, harness.CauseTransient, "status 137 before it replied: out of memory"},
		"silent exit":        {start, harness.CauseTransient, "status 0 before it replied: it gave no reason"},
		"old release":        {`echo "unknown option" >&2; exit 1`, harness.CauseSetup, "did not start (status 1): unknown option"},
		"only garbage":       {`echo '[1]'; printf '{"type": <html>'`, harness.CauseSetup, `{"type": <html>`},
		"endless line":       {start + `cat /dev/zero`, harness.CauseTransient, "a line of more than 8 MiB"},
		"launcher's warning": {`echo 'npm warn'; ` + start + take + reply, "", ""},
		"huge tool result":   {start + take + `printf '{"type":"user","x":"'; ` + huge + `echo '"}'; ` + reply, "", ""},
		"exit that hangs":    {start + take + reply + `sleep 600`, "", ""},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			err := claude.New().Run(t.Context(), scriptSpec(t, test.script), nil, func(harness.Event) {})
			if test.cause == "" && err == nil {
				return
			}
			if fault, ok := errors.AsType[*harness.Fault](err); !ok || fault.Cause != test.cause || !strings.Contains(fault.Reason, test.reason) {
				t.Errorf("Run returned %#v, want the cause %q and a reason with %q", err, test.cause, test.reason)
			}
		})
	}
}

func TestCancelWhileThePromptIsUnread(t *testing.T) {
	spec := scriptSpec(t, `echo '{"type":"system","subtype":"init","session_id":"s"}'; sleep 600`)
	spec.Prompt = strings.Repeat("more than a pipe holds ", 50_000)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := claude.New().Run(ctx, spec, nil, func(harness.Event) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("Run returned %v, want the context's error", err)
	}
}

func TestCheckAsksOnlyWhenItMust(t *testing.T) {
	driver := claude.New()
	spec := scriptSpec(t, `echo asked >> log; echo '{"loggedIn": true}'`)
	withKey := spec
	withKey.Env = spec.Env.With("ANTHROPIC_API_KEY", "not-a-key")
	for i, step := range []struct {
		spec harness.Spec
		log  string
	}{{withKey, ""}, {spec, "asked\n"}, {spec, "asked\n"}} {
		err := driver.Check(t.Context(), step.spec)
		if log, _ := os.ReadFile(filepath.Join(spec.Dir, "log")); err != nil || string(log) != step.log {
			t.Errorf("check %d returned %v and left the log %q, want %q", i, err, log, step.log)
		}
	}

	withKey.Instructions = strings.Repeat("x", 200_000)
	if e, ok := errors.AsType[*model.Error](driver.Check(t.Context(), withKey)); !ok || e.Code != model.CodeInvalid {
		t.Errorf("Check returned %v for instructions that no command line holds", e)
	}
}

// scriptSpec runs a script in place of Claude Code.
func scriptSpec(t *testing.T, script string) harness.Spec {
	dir := t.TempDir()
	program := filepath.Join(dir, "claude")
	// A file that is being written cannot be run, and a parallel test's fork would hold it open.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(program, []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	return harness.Spec{Prompt: "hello", Program: program, Dir: dir, Env: model.Env{"PATH=/usr/bin:/bin", "HOME=" + dir}}
}

func TestAsksFollowTheShellsDirectory(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.WriteFile("sub/file", "")
	b.Model.Script("go below", scripted.Shell("touch here"), scripted.Shell("cd sub"), scripted.Shell("touch here"), scripted.Say("Done."))
	w := b.Start(t, b.Spec("go below"))
	for _, dir := range []string{b.Project, filepath.Join(b.Project, "sub")} {
		ask := w.NextAsk()
		harnesstest.WantInput(t, ask, model.ToolInput{Kind: model.ToolShell, Command: "touch here", Dir: dir})
		w.Answer(ask, model.Answer{Allow: true})
	}
	w.WantReply("Done.")
}
