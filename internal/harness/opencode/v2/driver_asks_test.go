package v2

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/scripted"
	"covey/internal/harness/harnesstest"
	"covey/internal/harness/opencode/common"
	"covey/internal/model"
)

var allow = model.Answer{Allow: true}

// wantTold checks what the last request of a script tells the model of its tool calls.
func (b bench) wantTold(t *testing.T, phrase string, texts ...string) {
	t.Helper()
	ledger := b.Model.Ledger().For(phrase)
	results := strings.Join(ledger[len(ledger)-1].Texts(scripted.ToolResult), "\n")
	for _, text := range texts {
		if !strings.Contains(results, text) {
			t.Errorf("the model was not told %q:\n%s", text, results)
		}
	}
}

// A bare rejection would end the turn as a shutdown does, and leave the session unfinished for good.
func (b bench) refusesWithoutWords(t *testing.T) {
	b.Model.Script("be refused", scripted.Shell("touch refused"), scripted.Question("Which?", "This", "That"), scripted.Say("Went on."))
	w := b.Start(t, b.Spec("be refused"))
	w.Answer(w.NextAsk(), model.Answer{})
	w.Answer(w.NextAsk(), model.Answer{})

	w.WantReply("Went on.")
	b.wantTold(t, "be refused", common.DefaultRefusal, common.NoAnswer)
	stored, err := fetch[struct {
		Outcome string
		Time    struct{ Busy, Idle int64 }
	}](b.Context(), b.server.client, http.MethodGet, sessionPath(w.SessionID, ""), nil)
	if err != nil || stored.Outcome != "succeeded" || stored.Time.Idle < stored.Time.Busy {
		t.Errorf("the session is stored as %+v (%v)", stored, err)
	}
}

func (b bench) answersParallelCallsApart(t *testing.T) {
	b.Model.Script("two at once", scripted.Shell("echo one$((0 + 1))").And(scripted.Shell("echo two$((1 + 1))")), scripted.Say("Went on."))
	w := b.Start(t, b.Spec("two at once"))
	asks := []model.Ask{w.NextAsk(), w.NextAsk()}
	slices.SortFunc(asks, func(a, b model.Ask) int { return strings.Compare(a.Detail, b.Detail) })
	w.Answer(asks[0], model.Answer{Message: "Not this one."})
	w.Answer(asks[1], allow)

	w.WantReply("Went on.")
	b.wantTold(t, "two at once", "Not this one.", "two2")
}

func (b bench) saysWhereACallActs(t *testing.T) {
	sub, outside := filepath.Join(b.Project, "sub"), filepath.Join(b.Home, "outside.txt")
	b.WriteFile("sub/.env", "")
	b.WriteFile(outside, "")
	b.Model.Script("look about",
		scripted.Tool("shell", object{"command": "touch here && touch there", "workdir": "sub"}),
		scripted.Read("sub/.env"), scripted.Read(outside), scripted.Say("Went on."))
	spec := b.Spec("look about")
	w := b.Start(t, spec)
	for _, want := range []model.ToolInput{
		{Kind: model.ToolShell, Command: "touch here && touch there", Dir: sub},
		{Kind: model.ToolRead, Dir: b.Project, Paths: []string{sub + "/.env"}},
		{Kind: model.ToolRead, Dir: b.Project, Paths: []string{outside}},
	} {
		ask := w.NextAsk()
		harnesstest.WantInput(t, ask, want)
		w.Answer(ask, allow)
	}
	w.WantReply("Went on.")

	// The resources of a worker below the project's root are relative to its own folder.
	b.Model.Script("write below", scripted.Write("../above.txt", "text"))
	spec = b.Spec("write below")
	spec.Dir = sub
	harnesstest.WantInput(t, b.Start(t, spec).NextAsk(), model.ToolInput{Kind: model.ToolEdit, Dir: sub, Paths: []string{filepath.Join(b.Project, "above.txt")}})
}

func (b bench) picksSeveralOptions(t *testing.T) {
	options := []object{{"label": "Lint", "description": "Style"}, {"label": "Test", "description": "Units"}, {"label": "Ship", "description": "Now"}}
	question := object{"question": "Which checks?", "header": "Checks", "options": options, "multiple": true}
	b.Model.Script("pick some", scripted.Tool("question", object{"questions": []object{question, question}}), scripted.Say("Picked."))
	w := b.Start(t, b.Spec("pick some"))
	w.Answer(w.NextAsk(), model.Answer{Allow: true, Replies: []string{"Lint,Ship", "None,thanks"}})

	w.WantReply("Picked.")
	b.wantTold(t, "pick some", "Lint, Ship", "None,thanks")
}

func TestPatchOverAFileShowsWhatItReplaces(t *testing.T) {
	t.Parallel()
	b := harnesstest.NewBench(t, rig.OpenCode2, newDriver)
	b.WriteFile("opencode.json", `{"provider": {"scripted": {"models": {"`+scripted.PatchModel+`": {}}}}}`)
	b.WriteFile("notes.txt", "kept\nold\n")
	b.WriteFile("from.txt", "a\n")
	b.WriteFile("to.txt", "mine\n")
	b.Model.Script("patch it", scripted.Tool("patch", object{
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
