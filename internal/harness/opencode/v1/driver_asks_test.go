package v1

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/e2e/scripted"
	"covey/internal/harness"
	"covey/internal/harness/harnesstest"
	"covey/internal/model"
)

// These share a server, since its first prompt takes longer than all of them.
func TestRefusalsAndOtherEnds(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	refuse := model.Answer{Message: "Not today."}
	wantHeard := func(t *testing.T, w *harnesstest.Worker, phrase string) {
		t.Helper()
		w.WantReply("Went on.")
		ledger := b.Model.Ledger().For(phrase)
		w.WantTotals(ledger)
		last := ledger[len(ledger)-1]
		if !slices.ContainsFunc(last.Messages, func(m scripted.Message) bool { return strings.Contains(m.Text, refuse.Message) }) {
			t.Errorf("the model never heard the refusal: %q", last.Messages)
		}
		if prompts := w.StepsOf(model.StepPrompt); len(prompts) != 1 {
			t.Errorf("the prompts are %+v, want only the task", prompts)
		}
	}

	t.Run("calls made together are answered apart", func(t *testing.T) {
		b.Model.Script("three at once",
			scripted.Shell("touch a").And(scripted.Shell("touch b")).And(scripted.Shell("touch c")), scripted.Say("Went on."))
		spec := b.Spec("three at once")
		spec.Instructions = "Mind the gap."
		w := b.Start(t, spec)
		asks := []model.Ask{w.NextAsk(), w.NextAsk(), w.NextAsk()}
		w.Answer(asks[0], refuse)
		w.Answer(asks[1], refuse)
		w.Answer(asks[2], model.Answer{Allow: true})
		wantHeard(t, w, "three at once")
		for i, ask := range asks {
			_, err := os.Stat(filepath.Join(b.Project, strings.TrimPrefix(ask.Detail, "touch ")))
			if ran := err == nil; ran != (i == 2) {
				t.Errorf("%q ran: %t", ask.Detail, ran)
			}
		}
		if system := b.Model.Ledger().For("three at once")[1].System; !strings.Contains(system, spec.Instructions) {
			t.Error("a later prompt lost the instructions")
		}
	})

	for tool, turn := range map[string]scripted.Turn{
		"external_directory": scripted.Read(filepath.Join(b.Home, "outside.txt")),
		"question":           scripted.Question("Which?", "This", "That"),
	} {
		t.Run(tool, func(t *testing.T) {
			b.Model.Script(tool, turn, scripted.Say("Went on."))
			w := b.Start(t, b.Spec(tool))
			ask := w.NextAsk()
			if ask.Tool != tool {
				t.Fatalf("got the ask %+v", ask)
			}
			w.Answer(ask, refuse)
			wantHeard(t, w, tool)
		})
	}

	// OpenCode fails the whole reply, and leaves it out of the conversation.
	t.Run("doom_loop", func(t *testing.T) {
		same := scripted.Grep("anything")
		b.Model.Script("repeat yourself", same.And(same).And(same))
		b.Model.Script("Stop repeating.", scripted.Say("Went on."))
		w := b.Start(t, b.Spec("repeat yourself"))
		w.Answer(w.NextAsk(), model.Answer{Message: "Stop repeating."})
		w.WantReply("Went on.")
	})

	t.Run("an ask says where its call acts", func(t *testing.T) {
		b.WriteFile("sub/.env", "")
		b.Model.Script("look below",
			scripted.Tool("bash", object{"command": "touch here", "description": "Touch", "workdir": "sub"}),
			scripted.Read("sub/.env"), scripted.Say("Went on."))
		w, sub := b.Start(t, b.Spec("look below")), filepath.Join(b.Project, "sub")
		for _, want := range []model.ToolInput{{Kind: model.ToolShell, Command: "touch here", Dir: sub}, {Kind: model.ToolRead, Dir: b.Project, Paths: []string{sub + "/.env"}}} {
			ask := w.NextAsk()
			harnesstest.WantInput(t, ask, want)
			w.Answer(ask, model.Answer{Allow: true})
		}
		w.WantReply("Went on.")
	})

	t.Run("a lost session", func(t *testing.T) {
		spec := b.Spec("go on")
		spec.Resume = "ses_lost"
		b.Start(t, spec).WantFault(harness.CauseTask, "no longer has the session ses_lost")
	})

	t.Run("a server of its own", b.takesOverTheChecksServer)
}

func TestPatchOverAFileShowsWhatItReplaces(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.WriteFile("opencode.json", `{"provider": {"scripted": {"models": {"`+scripted.PatchModel+`": {}}}}}`)
	b.WriteFile("notes.txt", "kept\nold\n")
	b.WriteFile("from.txt", "a\n")
	b.WriteFile("to.txt", "mine\n")
	b.Model.Script("patch it", scripted.Tool("apply_patch", object{
		"patchText": "*** Begin Patch\n*** Add File: notes.txt\n+kept\n+new\n*** Add File: more.txt\n+more\n" +
			"*** Update File: from.txt\n*** Move to: to.txt\n@@\n-a\n+b\n*** End Patch",
	}))
	spec := b.Spec("patch it")
	spec.Model = "scripted/" + scripted.PatchModel
	detail := b.Start(t, spec).NextAsk().Detail
	for _, want := range []string{"\n kept\n-old\n+new\n", "\n+more", "to.txt, which it overwrites\n"} {
		if !strings.Contains(detail, want) {
			t.Errorf("%q is not in the ask:\n%s", want, detail)
		}
	}
}
