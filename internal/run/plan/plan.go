// Package plan turns a request for work into workers that are ready to be queued.
//
// It picks each one's agent, harness, limits and worktree, and has the driver
// check what it can foresee. It starts nothing and stores nothing.
package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/tools"
	"covey/internal/run/worktree"
	"covey/internal/store"
	"covey/internal/text"
)

const titleLength = 100

// Planner plans workers on some harnesses. It is safe for concurrent use.
type Planner struct {
	// Harnesses are the built-in ones, and NewHarness makes those that a caller's settings add.
	Harnesses  []harness.Harness
	NewHarness harness.Constructor
	Worktrees  *worktree.Manager
}

// Drivers returns the harnesses that run workers, with those that some commands add.
func (p Planner) Drivers(added harness.Commands) []harness.Driver {
	return harness.All[harness.Driver](p.NewHarness.Extend(p.Harnesses, added))
}

// Installed names those of the Drivers whose programs are on the PATH of env.
func (p Planner) Installed(added harness.Commands, env model.Env) []string {
	names := []string{}
	for _, driver := range p.Drivers(added) {
		if _, found := findProgram(env, driver.Info().Executable()); found {
			names = append(names, driver.Info().Name)
		}
	}
	return names
}

// Request asks for a worker per task.
type Request struct {
	model.StartRequest
	Settings *config.Settings
	// AskedLimits, unless nil, are those of the Limits that were asked for. The others are defaults.
	AskedLimits *model.Limits
	// Allowlist bounds the agents that may do the work, fallbacks included.
	Allowlist Allowlist
	// Adjust, unless nil, changes each agent before it is used.
	Adjust func(model.Agent) model.Agent
	// SharedWorktree, unless nil, is another run's worktree that holds Dir. The workers then get none of their own.
	SharedWorktree *model.Worktree

	// The rest is for a single worker that is more than a task, such as a workflow's step or a team's member.
	RunID, Title, Handle string
	Role                 model.Role
	CoveyTools           []string
	// HeldBy is who keeps the worker from ending when its turn does.
	HeldBy string
	// Dormant workers are not given their task: they rest until they are told something.
	Dormant bool
}

// Plan is some workers, and where in the tree they go.
type Plan struct {
	Parent  Parent
	Workers []Worker
	// Limits are those that the workers share.
	Limits model.Limits
	// Lease is that of their batch, or zero.
	Lease    model.Duration
	Warnings []string
}

// Plan plans a request's workers under a parent, and checks that they can run.
func (p Planner) Plan(ctx context.Context, parent Parent, req Request) (Plan, error) {
	if err := cmp.Or(req.Validate(), model.ErrorAt("dir", CheckDir(req.Dir))); err != nil {
		return Plan{}, err
	}
	if req.BestOf > 0 {
		return p.planBestOf(ctx, parent, req)
	}
	return p.planTasks(ctx, parent, req)
}

func (p Planner) planTasks(ctx context.Context, parent Parent, req Request) (Plan, error) {
	profiles, agentWarnings, err := p.profiles(parent, req)
	if err != nil {
		return Plan{}, err
	}
	assignment, err := sharedAssignment(parent, req, profiles)
	if err != nil {
		return Plan{}, err
	}
	planned := Plan{Parent: parent, Limits: req.Limits.Or(profiles[0].Limits).Or(req.Settings.Limits)}
	shared, env := sharedRun(req, profiles[0], planned.Limits), p.WorkerEnv(req.Env, req.Dir)
	shared.Check = checkOf(parent, req, profiles[0])
	if parent.Run.Role == model.RoleBatch {
		planned.Parent.Run = describeBatch(parent.Run, req.Tasks, shared, planned.Limits)
	}
	if !slices.ContainsFunc(profiles, Profile.reportsUsage) {
		shared.Limits.MaxTokens = 0 // so that nothing shows a limit which does not hold
	}
	for _, task := range req.Tasks {
		w := Worker{Run: shared, Terms: Terms{Assignment: assignment, Profiles: slices.Clone(profiles), Env: env}, HeldBy: req.HeldBy, Dormant: req.Dormant}
		w.Run.ID, w.Run.ParentID = cmp.Or(req.RunID, model.NewID()), parent.Run.ID
		w.Run.Title, w.Terms.Assignment.Task = text.Line(cmp.Or(req.Title, task), titleLength), task
		planned.Workers = append(planned.Workers, w)
	}
	worktreeWarnings, err := p.planWorktrees(ctx, req, planned.Workers)
	if err != nil {
		return Plan{}, err
	}
	planned.Warnings = slices.Concat(req.Settings.Warnings, agentWarnings, worktreeWarnings)
	first := planned.Workers[0]
	return planned, first.Terms.check(ctx, first.Run, req.Dir)
}

// WorkerIDs returns the ids of the workers' runs.
func (p Plan) WorkerIDs() []string {
	ids := make([]string, len(p.Workers))
	for i, w := range p.Workers {
		ids[i] = w.Run.ID
	}
	return ids
}

// Number gives the workers their positions after some earlier siblings. A session's workers are named by them too.
func (p Plan) Number(siblings int) {
	for i := range p.Workers {
		run := &p.Workers[i].Run
		run.Position = siblings + i + 1
		if run.Handle == "" && p.Parent.Session != nil {
			run.Handle = fmt.Sprintf("%s-%d", strings.ReplaceAll(run.Agent, "/", "-"), run.Position)
		}
	}
}

// sharedAssignment returns what all of a request's workers are assigned, apart from their tasks.
func sharedAssignment(parent Parent, req Request, profiles []Profile) (assignment store.Assignment, err error) {
	assignment.CoveyTools, assignment.OnQuota = req.CoveyTools, req.OnQuota
	if parent.Session == nil && req.CoveyTools == nil {
		assignment.CoveyTools = tools.ForRecursion(profiles[0].Recursion)
	}
	if slices.ContainsFunc(profiles, func(p Profile) bool { return p.Kind == model.KindSubagent }) {
		assignment.Parent, err = parent.ofSubagent(profiles[0])
	}
	return assignment, err
}

// sharedRun returns what the runs of a request's workers have in common.
func sharedRun(req Request, profile Profile, limits model.Limits) model.Run {
	now := time.Now()
	run := model.Run{
		Role: cmp.Or(req.Role, model.RoleTask), Status: model.StatusPending, Handle: req.Handle,
		Harness: profile.Harness, Kind: profile.Kind, Agent: profile.Name, Model: profile.Model,
		Cwd: req.Dir, Project: config.ProjectRoot(req.Dir), CreatedAt: now, UpdatedAt: now,
		Limits: model.Limits{MaxTokens: limits.MaxTokens, Timeout: limits.Timeout},
	}
	if run.Kind == model.KindSubagent {
		run.Execution = cmp.Or(profile.Execution, model.ExecutionBackground)
	}
	return run
}

// checkOf returns the check of a request's workers, or nil. That of the settings is for a task that may change files: a person's,
// or one in a worktree of its own. Any other shares its files with a parent whose own work may be half done. A team's lead has it for the team.
func checkOf(parent Parent, req Request, profile Profile) *model.Check {
	isTask := req.Role == "" || req.Role == model.RoleTask
	isApart := parent.Run.Role == model.RoleBatch || profile.Worktree && req.SharedWorktree == nil
	if req.Check == nil && req.Role != model.RoleTeamLead && (!isTask || !isApart || profile.Tools.NoEdit) {
		return nil
	}
	return req.Settings.Worktree.NewCheck(req.CheckRequest)
}

func describeBatch(batch model.Run, tasks []string, worker model.Run, limits model.Limits) model.Run {
	batch.Title, batch.Limits = text.Line(model.BatchTitle(tasks), titleLength), limits
	batch.Harness, batch.Agent = worker.Harness, worker.Agent
	batch.Cwd, batch.Project = worker.Cwd, worker.Project
	batch.CreatedAt, batch.UpdatedAt = worker.CreatedAt, worker.CreatedAt
	return batch
}
