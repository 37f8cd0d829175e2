package claude_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"covey/e2e/scripted"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/tools"
	"covey/internal/sys/proc"
)

func TestWorkerHasJustTheCoveyToolsThatItIsGiven(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	if result := b.Covey("setup", "--yes"); result.Status != 0 {
		t.Fatal(result)
	}
	covey, _ := proc.LookPath(b.Env, "covey")
	given := []string{tools.TaskList, tools.TaskStart}
	for phrase, c := range map[string]struct {
		tools model.Tools
		given []string
	}{
		"be plain":     {},
		"be a lead":    {given: given},
		"only read":    {model.Tools{NoEdit: true, NoShell: true}, given},
		"use one tool": {model.Tools{Only: []string{"Read"}}, given},
	} {
		b.Model.Script(phrase, scripted.Covey(tools.TaskStart, nil))
		spec := b.Spec(phrase)
		spec.Tools, spec.CoveyTools, spec.Covey = c.tools, c.given, covey
		spec.Env = spec.Env.With(tools.Variable, tools.TaskCancel).With("ENABLE_TOOL_SEARCH", "true")
		b.Start(t, spec).WantReply(scripted.Finished)

		first := b.Model.Ledger().For(phrase)[0]
		var offered []string
		for _, name := range first.Tools {
			if name, ok := strings.CutPrefix(name, "mcp__covey__"); ok {
				offered = append(offered, name)
			}
		}
		// The daemon knows no such worker, so its refusal shows that the call got through.
		reached := strings.Contains(lastResults(b), "may not delegate")
		deferred := strings.Contains(first.System+strings.Join(first.Texts(scripted.User), ""), "mcp__covey__")
		if !slices.Equal(offered, c.given) || deferred || reached != (c.given != nil) {
			t.Errorf("%s: offered %q (deferred: %v), with the result %q", phrase, offered, deferred, lastResults(b))
		}
	}
}

func TestSubagentKnowsItsParent(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.Model.Script("remember the plum", scripted.Say("Noted.").And(scripted.Shell("touch waits")))
	parent := b.Start(t, b.Spec("remember the plum"))
	ask := parent.NextAsk() // the parent is in the middle of a tool call
	session := b.Model.Ledger()[0].Session

	child := func(prompt string, p harness.Parent) harness.Spec {
		b.Model.Script(prompt, scripted.Say("Child."))
		spec := b.Spec(prompt)
		p.Harness, p.Dir = "claude", b.Project
		spec.Kind, spec.Parent, spec.Dir = model.KindSubagent, &p, filepath.Join(b.Home, "elsewhere")
		spec.Env = spec.Env.With("PWD", spec.Dir)
		if err := os.MkdirAll(spec.Dir, 0o700); err != nil {
			t.Fatal(err)
		}
		return spec
	}
	for prompt, p := range map[string]harness.Parent{
		"take the digest": {SessionID: session, Digest: "User: remember the plum"},
		"take the fork":   {SessionID: session, Full: true},
	} {
		w := b.Start(t, child(prompt, p))
		w.WantReply("Child.")
		ledger := b.Model.Ledger().For(prompt)
		w.WantTotals(ledger)
		if said := strings.Join(ledger[0].Texts(scripted.User), "\n"); ledger[0].Session == session || strings.Count(said, "remember the plum") != 1 {
			t.Errorf("%s: session %s was told %q", prompt, ledger[0].Session, said)
		}
	}
	parent.Answer(ask, model.Answer{Allow: true})
	parent.WantReply(scripted.Finished)

	err := b.Driver.Check(t.Context(), child("be an orphan", harness.Parent{SessionID: uuid.NewString(), Full: true}))
	if err == nil || !strings.Contains(err.Error(), "no transcript") {
		t.Errorf("a fork of a session that is gone gives %v", err)
	}
}
