package harnesstest

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"covey/e2e/rig"
	"covey/e2e/scripted"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/keeper/keepertest"
)

var allow = model.Answer{Allow: true}

// work covers a plain task: its prompt, surroundings, steps and usage.
func (s suite) work(t *testing.T) {
	phrase := "look around as " + string(s.Kind)
	dir := filepath.Join(s.Project, string(s.Kind)+" folder")
	notes := filepath.Join(dir, "notes.txt")
	s.WriteFile(notes, "text to read\n")
	s.WriteFile(filepath.Join(dir, "where.sh"), `echo "$COVEY_RUN $GREETING ${PWD##*/}"`)
	s.Model.Script(phrase,
		scripted.Say("Looking.").And(scripted.Shell("sh where.sh")),
		scripted.Read(notes),
		scripted.Read(filepath.Join(dir, "missing.txt")),
		scripted.Say("All seen.").Using(scripted.Usage{Input: 7, Output: 20, CacheRead: 900, CacheWrite5m: 4, CacheWrite1h: 10}),
	)
	spec := s.Spec("--help $(touch x) `y` \"é\"\n" + phrase)
	spec.Dir, spec.Env = dir, spec.Env.With("PWD", dir).With("GREETING", "hello")
	spec.Model, spec.Instructions = s.otherModel, "- Answer in few words."
	if err := s.Driver.Check(s.Context(), spec); err != nil {
		t.Fatalf("Check: %v", err)
	}

	w := s.Start(t, spec)
	w.Answer(w.NextAsk(), allow)
	w.WantReply("All seen.")

	ledger := s.Model.Ledger().For(phrase)
	w.WantTotals(ledger)
	first := ledger[0]
	if s.sessionOf(first) != w.SessionID || first.Model != s.servedAs {
		t.Errorf("the model %q served session %q, want %q and %q", first.Model, first.Session, s.servedAs, w.SessionID)
	}
	arrived := slices.Contains(first.Texts(scripted.User), spec.Prompt) && strings.Contains(first.System, spec.Instructions)
	if !s.Driver.Info().Can(harness.CapabilityInstructions) {
		arrived = slices.ContainsFunc(first.Texts(scripted.User), func(text string) bool {
			preface, found := strings.CutSuffix(text, spec.Prompt)
			return found && strings.Contains(preface, spec.Instructions)
		})
	}
	if !arrived {
		t.Errorf("the prompt or the instructions did not arrive as given: %q", first.Messages)
	}
	wantNone(t, first.Tools, s.spawnTools)
	for _, call := range w.Calls {
		if call.Partial || call.Time.IsZero() || !strings.HasPrefix(call.ID, s.Harness.Name()+":") || !strings.HasSuffix(call.Model, s.servedAs) {
			t.Errorf("the call %+v is not whole", call)
		}
	}

	want := []struct {
		kind          model.StepKind
		label, output string
		failed        bool
	}{
		{kind: model.StepPrompt, label: harness.Label(spec.Prompt)},
		{kind: model.StepMessage, label: "Looking."},
		{kind: model.StepTool, label: " sh where.sh", output: spec.RunID + " hello " + filepath.Base(dir)},
		{kind: model.StepTool, label: " notes.txt"},
		{kind: model.StepTool, label: " missing.txt", failed: true},
		{kind: model.StepMessage, label: "All seen."},
	}
	if len(w.Steps) != len(want) {
		t.Fatalf("got %d steps, want %d", len(w.Steps), len(want))
	}
	for i, got := range w.Steps {
		want := want[i]
		if got.Kind != want.kind || !strings.HasSuffix(got.Label, want.label) || !strings.Contains(got.Output, want.output) ||
			got.Failed != want.failed || got.Time.IsZero() {
			t.Errorf("step %d is %+v, want %+v", i, got, want)
		}
		if got.Kind == model.StepTool && (got.Tool == "" || got.Output == "" || got.EndedAt.Before(got.Time)) {
			t.Errorf("the tool step %+v is not whole", got)
		}
	}
	if label := w.Steps[2].Label; !slices.Contains(w.Activities, label) {
		t.Errorf("no activity is %q", label)
	}
}

// followUp sends a message during a tool call, and another during the last reply.
func (s suite) followUp(t *testing.T) {
	gate := scripted.NewGate()
	s.Model.Script("first errand", scripted.Shell("touch first"))
	s.Model.Script("second errand", scripted.Say("Second done.").HeldBy(gate))
	s.Model.Script("third errand", scripted.Say("Third done."))

	w := s.Start(t, s.Spec("/clear the first errand"))
	ask := w.NextAsk()
	w.Send(harness.Command{Message: "second errand"})
	w.Answer(ask, allow)
	w.Until("the second reply", func() bool { return w.Result == "Second done." })
	w.Send(harness.Command{Message: "third errand"})
	gate.Release()
	w.WantReply("Third done.")

	w.WantTotals(s.session(w.SessionID))
	var prompts []string
	for _, step := range w.StepsOf(model.StepPrompt) {
		prompts = append(prompts, step.Label)
	}
	if want := []string{"/clear the first errand", "second errand", "third errand"}; !slices.Equal(prompts, want) {
		t.Errorf("the prompt steps are %q, want %q", prompts, want)
	}
	s.resume(t, w, "Third done.")
}

// resume continues an ended worker, whose conversation must still hold some text.
func (s suite) resume(t *testing.T, ended *Worker, remembered string) {
	t.Helper()
	phrase := "carry on with " + ended.SessionID
	s.Model.Script(phrase, scripted.Say("Carried on."))
	spec := s.Spec(phrase)
	spec.Resume = ended.SessionID

	w := s.Start(t, spec)
	w.WantReply("Carried on.")

	ledger := s.Model.Ledger().For(phrase)
	w.WantTotals(ledger)
	if w.SessionID != ended.SessionID {
		t.Errorf("session %s was continued as %s", ended.SessionID, w.SessionID)
	}
	if !slices.ContainsFunc(ledger[0].Messages, func(m scripted.Message) bool { return strings.Contains(m.Text, remembered) }) {
		t.Errorf("the conversation has lost %q: %q", remembered, ledger[0].Messages)
	}
	wantNone(t, ledger[0].Tools, s.spawnTools)
}

// asks covers what the user's own rules decide, and each answer to what they leave open.
func (s suite) asks(t *testing.T) {
	const quoted = `touch abandoned "it's" '$HOME' a\ b`
	newFile := filepath.Join(s.Project, "new.txt")
	turns := []scripted.Turn{
		scripted.Shell("touch allowed"),
		scripted.Shell("touch denied"),
		scripted.Shell("touch asked"),
		scripted.Shell("touch asked"),
		scripted.Write(newFile, "a new line\nan old line\n"),
		s.rewrite(newFile, "a new line\nan old line\n", "a new line\na newer line\n"),
	}
	if !s.overACP {
		turns = append(turns, scripted.Question("Which store?", "SQLite", "Postgres"), s.multipleChoice("Which systems?"))
	}
	s.Model.Script("ask away", append(turns, scripted.Shell(quoted))...)
	w := s.Start(t, s.Spec("ask away"))
	permission := func(summary, detail string) model.Ask {
		t.Helper()
		ask := w.NextAsk()
		if ask.Kind != model.AskPermission || ask.Tool == "" || !strings.Contains(ask.Summary, summary) || !strings.Contains(ask.Detail, detail) {
			t.Fatalf("got %+v, want a permission about %q with %q in its detail", ask, summary, detail)
		}
		return ask
	}

	once := permission("touch asked", "touch asked")
	w.Answer(once, allow)
	again := permission("touch asked", "touch asked")
	w.Answer(once, allow) // stale
	w.Answer(again, model.Answer{Message: "Once is enough."})
	edit := permission("new.txt", "+a new line")
	WantInput(t, edit, model.ToolInput{Kind: model.ToolEdit, Dir: s.Project, Paths: []string{newFile}})
	w.Answer(edit, allow)
	w.Answer(permission("new.txt", "\n a new line\n-an old line\n+a newer line\n"), allow)
	if !s.overACP {
		s.answerQuestions(t, w)
	}
	WantInput(t, permission(quoted, quoted), model.ToolInput{Kind: model.ToolShell, Command: quoted, Dir: s.Project})
	w.Cancel()
	if err := w.Wait(); !errors.Is(err, context.Canceled) {
		t.Errorf("Run returned %v, want the context's error", err)
	}

	for name, want := range map[string]bool{"allowed": true, "denied": false, "asked": true, "new.txt": true, "abandoned": false} {
		if got := s.exists(name); got != want {
			t.Errorf("%s exists: %t, want %t", name, got, want)
		}
	}
	if !s.overACP {
		wantResults(t, s.Model.Ledger().For("ask away"), "Once is enough.", "Neither, use files", "Linux, macOS")
	}
}

func (s suite) answerQuestions(t *testing.T, w *Worker) {
	question := w.NextAsk()
	if q := question.Questions; question.Kind != model.AskQuestion || len(q) != 1 || q[0].Text != "Which store?" ||
		len(q[0].Options) != 2 || q[0].Options[1].Label != "Postgres" || q[0].Multiple || question.Input != nil {
		t.Fatalf("got %+v, want the question", question)
	}
	w.Answer(question, model.Answer{Allow: true, Replies: []string{"Neither, use files"}})
	question = w.NextAsk()
	if q, want := question.Questions, s.questionTool != ""; len(q) != 1 || q[0].Multiple != want {
		t.Fatalf("got %+v, want a question with Multiple %t", question, want)
	}
	w.Answer(question, model.Answer{Allow: true, Replies: []string{"Linux, macOS"}})
}

func (s suite) readOnly(t *testing.T) {
	s.WriteFile("search.txt", "a needle in hay\n")
	if err := os.RemoveAll(filepath.Join(s.Project, "allowed")); err != nil {
		t.Fatal(err)
	}
	s.Model.Script("only look",
		scripted.Shell("touch allowed"),
		scripted.Write(filepath.Join(s.Project, "written.txt"), "text"),
		scripted.Grep("needle"),
		scripted.Say("Looked."),
	)
	spec := s.Spec("only look")
	spec.Tools = model.Tools{NoEdit: true, NoShell: true, NoWeb: true}

	s.Start(t, spec).WantReply("Looked.")

	if s.exists("allowed") || s.exists("written.txt") {
		t.Error("a read-only worker made a file")
	}
	ledger := s.Model.Ledger().For("only look")
	wantNone(t, ledger[0].Tools, slices.Concat(s.editTools, s.shellTools, s.webTools, s.spawnTools))
	wantResults(t, ledger, "a needle in hay")
}

// faults also has the workers that are given a list of tools, as they need no reply.
func (s suite) faults(t *testing.T) {
	workers := map[int]*Worker{}
	causes := map[int]harness.Cause{
		http.StatusBadRequest:   harness.CauseTask,
		http.StatusUnauthorized: harness.CauseSetup,
		http.StatusBadGateway:   harness.CauseTransient,
	}
	for status := range causes {
		phrase := "fail with " + http.StatusText(status)
		s.Model.Script(phrase, scripted.Fail(status, "the API's own words"))
		spec := s.Spec(phrase)
		if s.readTool != "" {
			spec.Tools.Only = []string{s.readTool, s.spawnTools[0]}
		}
		workers[status] = s.Start(t, spec)
	}
	reset := time.Now().Add(2 * time.Hour).Truncate(time.Minute).Add(time.Minute / 2)
	s.Model.Script("use up the quota", scripted.Exhausted(reset))
	subscribed := s.Spec("use up the quota")
	subscribed.Env = rig.Subscription(subscribed.Env)
	until := "until " + model.ResetTime(reset)
	if s.dropsErrorDetails {
		until = scripted.QuotaMessage
	}
	s.Start(t, subscribed).WantFault(harness.CauseQuota, until)

	for status, w := range workers {
		said := "the API's own words"
		if s.dropsErrorDetails && status == http.StatusUnauthorized {
			said = "HTTP 401"
		}
		w.WantFault(causes[status], said)
		if usage := w.Usage(); usage.Calls != 0 || w.Result != "" {
			t.Errorf("status %d left the usage %+v and the reply %q", status, usage, w.Result)
		}
		if offered := s.session(w.SessionID)[0].Tools; s.readTool != "" && !slices.Equal(offered, []string{s.readTool}) {
			t.Errorf("the tools on offer are %q, want only %s", offered, s.readTool)
		}
	}

	spec := s.Spec("use an unknown model")
	spec.Model = s.unknownModel
	s.Start(t, spec).WantFault(harness.CauseSetup, "no-such-model")
}

// cancel stops a worker in the middle of a reply, with a detached process behind it.
func (s suite) cancel(t *testing.T) {
	phrase := "dawdle as " + string(s.Kind)
	orphan := keepertest.NewOrphan(t)
	s.WriteFile("detach.sh", orphan.Command)
	s.Model.Script(phrase,
		scripted.Say("Detaching.").And(scripted.Shell("sh detach.sh")),
		scripted.Say("Half a thought").HeldBy(scripted.NewGate()),
	)
	w := s.Start(t, s.Spec(phrase))
	w.Answer(w.NextAsk(), allow)
	w.Until("the partial reply and its call", func() bool { return w.Result == "Half a thought" && (len(w.Calls) == 2 || s.namesCallsLate) })
	if !orphan.Alive() {
		t.Fatal("the detached process did not start")
	}

	w.Cancel()

	if err := w.Wait(); !errors.Is(err, context.Canceled) || w.Result != "Half a thought" {
		t.Errorf("Run returned %v with the reply %q, want the context's error and the partial reply", err, w.Result)
	}
	if orphan.Alive() {
		t.Error("the detached process has outlived its worker")
	}
	ledger := s.WaitForModel(func(l scripted.Ledger) bool { return len(l.For(phrase).Held()) == 0 })
	w.WantTotals(ledger.For(phrase))
	if w.Usage().PartialCalls != 1 {
		t.Errorf("%d calls are partial, want the one that was cut short", w.Usage().PartialCalls)
	}
	if s.Kind == s.Driver.Info().Kinds[0] {
		s.resume(t, w, "Detaching.")
	}
}

func (s suite) exists(name string) bool {
	_, err := os.Stat(filepath.Join(s.Project, name))
	return err == nil
}

func wantNone(t *testing.T, offered, withheld []string) {
	t.Helper()
	for _, tool := range withheld {
		if slices.Contains(offered, tool) {
			t.Errorf("the worker is offered %s", tool)
		}
	}
}

// wantResults looks for texts in what a conversation's last request tells the model.
func wantResults(t *testing.T, ledger scripted.Ledger, texts ...string) {
	t.Helper()
	last := ledger[len(ledger)-1]
	results := strings.Join(append(last.Texts(scripted.ToolResult), last.Texts(scripted.User)...), "\n")
	for _, text := range texts {
		if !strings.Contains(results, text) {
			t.Errorf("the model was not told %q:\n%s", text, results)
		}
	}
}
