package api

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/model"
	"covey/internal/run/land"
	"covey/internal/run/worktree"
)

const patchType = "text/x-diff"

func (s *Server) worktreeRoutes(api huma.API) {
	route(api, http.MethodGet, "/worktrees", "listWorktrees", "List the worktrees", s.listWorktrees)
	route(api, http.MethodPost, "/worktrees/remove", "removeWorktree", "Commit what is left in a worktree, and remove it", refuseWorkers("remove worktrees", s.removeWorktree))
	route(api, http.MethodGet, "/runs/{ref}/diffs", "listDiffs", "Get the work in the worktrees of a run and its descendants", s.listDiffs)
	huma.Register(api, huma.Operation{
		Method: http.MethodGet, Path: prefix + "/runs/{ref}/patch", OperationID: "getPatch", Summary: "Get the work in a run's own worktree",
		Responses: map[string]*huma.Response{"200": {Description: "A patch for git apply.", Content: map[string]*huma.MediaType{patchType: {}}}},
	}, s.getPatch)
}

// ownWorktree describes a run's worktree as it was last measured.
func ownWorktree(run model.Run) model.RunWorktree {
	return model.RunWorktree{
		RunID: run.ID, ParentID: run.ParentID, Name: run.Handle, Title: run.BareName(), Status: run.Status, Project: run.Project,
		Dir: run.Cwd, Worktree: *run.Worktree, Check: run.Check,
	}
}

// diffOf reads the changes in a run's worktree. One that cannot be read does not hide the others.
func (s *Server) diffOf(ctx context.Context, run model.Run, patches bool) model.Diff {
	diff := model.Diff{RunWorktree: ownWorktree(run), Changes: []model.FileChange{}}
	if run.Status == model.StatusPending && run.StartedAt == nil || run.Worktree.NeedsFetch() { // it is yet to be made
		return diff
	}
	if err := run.CheckWorktreeLocal(); err != nil {
		diff.Problem = err.Error()
		return diff
	}
	now, changes, err := worktree.Diff(ctx, s.Env, *run.Worktree, patches)
	diff.Worktree = now
	diff.Changes = append(diff.Changes, changes...)
	if err == nil && run.Status.Ended() {
		diff.LandedOn, err = land.LandedOn(ctx, s.Store, s.Env, run)
	}
	if err != nil {
		diff.Problem = err.Error()
	}
	return diff
}

func (s *Server) listWorktrees(ctx context.Context, query *model.WorktreeQuery) ([]model.RunWorktree, error) {
	runs, err := s.selectWorktrees(ctx, *query)
	all := []model.RunWorktree{}
	for _, run := range runs {
		switch w := run.Worktree; {
		case w == nil, w.NeedsFetch(), run.IsWorker() && run.Attempts == 0:
		case !w.Removed:
			all = append(all, s.diffOf(ctx, run, false).RunWorktree)
		case !query.All:
		case w.HasLanded(): // there may be thousands, and they no longer change
			landed := ownWorktree(run)
			landed.LandedOn = w.Landing.Into
			all = append(all, landed)
		case w.Commits > 0:
			all = append(all, s.diffOf(ctx, run, false).RunWorktree)
		}
	}
	return all, err
}

// selectWorktrees returns some runs, among which are all that a query selects.
func (s *Server) selectWorktrees(ctx context.Context, query model.WorktreeQuery) ([]model.Run, error) {
	switch {
	case query.Under == "" && query.All:
		return s.Store.EverWithWorktrees(ctx)
	case query.Under == "":
		return s.Store.WithWorktrees(ctx)
	}
	id, err := s.findOwner(ctx, query.Under)
	if err != nil {
		return nil, err
	}
	tree, err := s.Store.Tree(ctx, id)
	if err == nil && tree[0].Worktree != nil && tree[0].Worktree.Branch == query.Under {
		return tree[:1], nil
	}
	return tree, err
}

type diffsInput struct {
	Ref     string `path:"ref" doc:"A run, a team, or a worktree's branch."`
	Own     bool   `query:"own" doc:"Leave out the descendants' worktrees."`
	Patches bool   `query:"patches" doc:"Add the start of each file's patch."`
}

func (s *Server) listDiffs(ctx context.Context, in *diffsInput) ([]model.Diff, error) {
	id, err := s.findOwner(ctx, in.Ref)
	if err != nil {
		return nil, err
	}
	runs, err := s.worktreesOfTree(ctx, id)
	runs = slices.DeleteFunc(runs, func(run model.Run) bool { return in.Own && run.ID != id })
	failures := s.fetchPushed(ctx, runs)
	diffs := []model.Diff{}
	for _, run := range runs {
		diff := s.diffOf(ctx, run, in.Patches)
		if failure := failures[run.ID]; failure != nil {
			diff.Problem = model.AsError(failure).Sentences()
		}
		diffs = append(diffs, diff)
	}
	return diffs, err
}

// worktreesOfTree returns the runs of a tree that have worktrees, or else the ancestor in whose worktree it works.
func (s *Server) worktreesOfTree(ctx context.Context, id string) ([]model.Run, error) {
	tree, err := s.Store.Tree(ctx, id)
	if err != nil {
		return nil, err
	}
	owners := slices.DeleteFunc(tree, func(run model.Run) bool { return run.Worktree == nil || run.ID != id && run.LeftNoBranch() })
	if len(owners) > 0 {
		return owners, nil
	}
	detail, err := s.Store.Run(ctx, id)
	if err != nil {
		return nil, err
	}
	owners = slices.DeleteFunc(detail.Ancestors, func(run model.Run) bool { return !run.Worktree.Holds(detail.Cwd) })
	if len(owners) == 0 && detail.IsOnFleet() {
		return nil, model.Invalid("run %s has pushed no changes", model.ShortID(id)).WithFix("A task on the fleet pushes its work when it ends.")
	}
	if len(owners) == 0 {
		return nil, model.Invalid("run %s has no worktree", model.ShortID(id)).
			WithFix(`Its edits are in %s, where "git diff" shows them. Start a run in a worktree to keep them apart.`, detail.Cwd).WithFlag("covey run --worktree")
	}
	return owners, nil
}

// findOwner returns the run that ref names, as a worktree's branch, a run or a team.
func (s *Server) findOwner(ctx context.Context, ref string) (string, error) {
	if id, err := s.Store.FindBranch(ctx, ref); err != nil || id != "" {
		return id, err
	}
	id, err := s.Store.FindRun(ctx, ref)
	if model.IsNotFound(err) {
		if team, err := s.Store.Team(ctx, ref); err == nil {
			return team.ResultHolder().RunID, nil
		}
		err = model.NotFound("no run or worktree is named %q", ref).WithFix(`"covey worktrees" lists the runs and their branches.`)
	}
	return id, err
}

func (s *Server) getPatch(ctx context.Context, in *RunRef) (*huma.StreamResponse, error) {
	run, err := s.getRun(ctx, in)
	if err == nil && run.Worktree == nil {
		err = model.Invalid("run %s has no worktree of its own", model.ShortID(run.ID)).WithFix("Name one of the runs in its diffs.")
	}
	runs := []model.Run{run.Run}
	if err := cmp.Or(err, run.CheckWorktreeLocal(), s.fetchPushed(ctx, runs)[run.ID]); err != nil {
		return nil, newError(err)
	}
	patch, err := worktree.Patch(ctx, s.Env, *runs[0].Worktree)
	if err != nil {
		return nil, newError(err)
	}
	return &huma.StreamResponse{Body: func(response huma.Context) {
		defer patch.Close()
		response.SetHeader("Content-Type", patchType)
		response.SetHeader("Content-Disposition", `attachment; filename="`+model.ShortID(run.ID)+`.patch"`)
		_, _ = io.Copy(response.BodyWriter(), patch) // fails only if the client has left
	}}, nil
}

func (s *Server) removeWorktree(ctx context.Context, in *struct{ Body model.RemoveWorktreeRequest }) (model.RemovedWorktree, error) {
	if subject := s.ownerOfRun(ctx, in.Body.Ref); subject.host != "" && subject.host != model.FleetHost {
		return s.removeWorktreeOnHost(ctx, subject, in.Body)
	}
	id, err := s.findOwner(ctx, in.Body.Ref)
	if err != nil {
		return model.RemovedWorktree{}, err
	}
	run, removal, err := s.Pool.RemoveWorktree(ctx, id, in.Body.Force)
	if err != nil {
		return model.RemovedWorktree{}, err
	}
	return model.RemovedWorktree{RunWorktree: ownWorktree(run), Removal: removal}, nil
}
