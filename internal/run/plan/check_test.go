package plan

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"covey/internal/model"
	"covey/internal/run/worktree"
)

// inRepository returns a planner and a request with which worktrees can be planned.
func inRepository(t *testing.T, agents ...model.Agent) (Planner, Request) {
	p, req := planner, request(t, agents...)
	p.Worktrees = &worktree.Manager{Folder: filepath.Join(t.TempDir(), "worktrees")}
	req.Env = req.Env.With("PATH", req.Dir+":/usr/bin:/bin")
	cmd := exec.Command("sh", "-c", "git init -q && git -c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m first")
	cmd.Dir, cmd.Env = req.Dir, req.Env
	if err := cmd.Run(); err != nil {
		t.Fatal(err)
	}
	return p, req
}

func TestWhoGetsTheCheckOfTheSettings(t *testing.T) {
	p, base := inRepository(t, model.Agent{Name: "coder"}, model.Agent{Name: "reader", Tools: model.Tools{NoEdit: true}})
	base.Settings.Worktree.Check = "make test"
	for name, c := range map[string]struct {
		parent Parent
		change func(*Request)
		want   string
	}{
		"a person's task":           {NewTree(), func(*Request) {}, "make test"},
		"with another":              {NewTree(), func(r *Request) { r.Check = new("make lint") }, "make lint"},
		"with none":                 {NewTree(), func(r *Request) { r.Check = new("") }, ""},
		"a reader":                  {NewTree(), func(r *Request) { r.Agent = "reader" }, ""},
		"a reader, on request":      {NewTree(), func(r *Request) { r.Agent, r.Check = "reader", new("make lint") }, "make lint"},
		"a team's member":           {NewTree(), func(r *Request) { r.Role = model.RoleTeamWorker }, ""},
		"in a session's folder":     {Under(session), func(*Request) {}, ""},
		"a session's, in its own":   {Under(session), func(r *Request) { r.Worktree = true }, "make test"},
		"in a worktree with others": {Under(session), func(r *Request) { r.Worktree, r.SharedWorktree = true, &model.Worktree{} }, ""},
	} {
		req := base
		c.change(&req)
		planned, err := p.Plan(t.Context(), c.parent, req)
		if err != nil {
			t.Fatal(err)
		}
		var got string
		if check := planned.Workers[0].Run.Check; check != nil {
			got = check.Command
		}
		if got != c.want {
			t.Errorf("%s has the check %q, want %q", name, got, c.want)
		}
	}
}

func TestBestOfTakesTheModelsInTurn(t *testing.T) {
	p, req := inRepository(t, model.Agent{Name: "coder", Model: "usual"})
	req.Tasks, req.BestOf, req.Model = []string{"one task"}, 5, "big, small,"
	planned, err := p.Plan(t.Context(), NewTree(), req)
	if err != nil {
		t.Fatal(err)
	}
	var models []string
	branches := map[string]bool{}
	for _, w := range planned.Workers {
		models, branches[w.Run.Worktree.Branch] = append(models, w.Run.Model), true
	}
	batch := planned.Parent.Run
	if got := strings.Join(models, " "); got != "big small usual big small" || len(branches) != 5 || batch.BestOf != 5 || batch.Title != "one task" {
		t.Errorf("the batch %+v has the models %s and the branches %v", batch, got, branches)
	}
	if len(planned.Warnings) != 1 {
		t.Errorf("the uncommitted file is warned of as %q", planned.Warnings)
	}
}

func TestABestOfThatCannotBe(t *testing.T) {
	for want, req := range map[string]model.StartRequest{
		"are for a best-of run": {Harness: "a,b"},
		"best of 1 is not":      {BestOf: 1},
		"best of 21 is not":     {BestOf: 21},
		"has one task":          {BestOf: 2, Tasks: []string{"another"}},
		"differ in length":      {BestOf: 2, Harness: "a,b", Model: "m"},
		"cannot try 3":          {BestOf: 2, Model: "a,b,c"},
	} {
		req.Tasks = append(req.Tasks, "task")
		if err := req.Validate(); err == nil || !strings.Contains(err.Error(), want) || model.AsError(err).Fix == "" {
			t.Errorf("%+v gave %v, want %q", req, err, want)
		}
	}
}
