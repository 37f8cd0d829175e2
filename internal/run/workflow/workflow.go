// Package workflow runs workflows: it starts each step once the steps that it needs are done,
// and stores enough to repeat a finished one only on the way back from a failure.
package workflow

import (
	"cmp"
	"context"
	"slices"
	"time"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/run/delegate"
	"covey/internal/run/land"
	"covey/internal/run/plan"
	"covey/internal/run/pool"
	"covey/internal/run/tools"
	"covey/internal/store"
	"covey/internal/text"
)

const (
	titleLength      = 100
	recreatedWarning = "the worktree had been removed, and is made again with only what was committed to its branch"
)

// Config is what workflows work with.
type Config struct {
	Store      *store.Store
	Pool       *pool.Pool
	Planner    plan.Planner
	Delegation *delegate.Service
	Landings   *land.Service
	Settings   delegate.SettingsFunc
	Trace      delegate.TraceFunc
}

// Service starts and resumes workflows. It is safe for concurrent use, and the pool ends what it starts.
type Service struct {
	store      *store.Store
	pool       *pool.Pool
	planner    plan.Planner
	delegation *delegate.Service
	landings   *land.Service
	settings   delegate.SettingsFunc
	trace      delegate.TraceFunc
}

// New returns a service, and adds its tool to delegation.
func New(c Config) *Service {
	s := &Service{
		store: c.Store, pool: c.Pool, planner: c.Planner, delegation: c.Delegation, landings: c.Landings, settings: c.Settings, trace: c.Trace,
	}
	delegate.Handle(c.Delegation, tools.RunWorkflow, s.runWorkflow)
	return s
}

// Run starts a person's workflow, and returns the id of its run.
func (s *Service) Run(ctx context.Context, req model.WorkflowRequest, settings *config.Settings) (string, error) {
	e, err := s.newExecution(ctx, req, settings)
	if err != nil {
		return "", err
	}
	return e.run.ID, e.start(ctx)
}

type runInput struct {
	Name string `json:"name"`
	Task string `json:"task"`
}

func (s *Service) runWorkflow(ctx context.Context, c *delegate.Caller, in runInput) (any, error) {
	if err := c.May(model.RecursionTasks); err != nil {
		return nil, err
	}
	e, err := s.newExecution(ctx, model.WorkflowRequest{Name: in.Name, Task: in.Task, Dir: c.Dir, Env: c.Env}, c.Settings)
	if err != nil {
		return nil, err
	}
	if !e.stored.Workflow.IsForAgents() {
		return nil, model.Refused("workflow %s runs a command or lands work, and is not for agents to start", e.run.Handle).
			WithFix(`Ask the user to run it, or to give it "allow_agents": true in covey.json.`)
	}
	e.run.ParentID, e.run.Limits, e.stored.ParentAgent = c.ID, c.Limits(), c.AgentName
	e.session = &c.Run
	defer s.delegation.Supervise(c.Run, c.Env)()
	if err := e.start(ctx); err != nil {
		return nil, err
	}
	return s.delegation.Acknowledge(ctx, c, e.run.ID)
}

func (s *Service) newExecution(ctx context.Context, req model.WorkflowRequest, settings *config.Settings) (*execution, error) {
	workflow, err := settings.Workflow(req.Name)
	if err := cmp.Or(model.ErrorAt("name", err), req.Validate()); err != nil {
		return nil, err
	}
	now := time.Now()
	e := &execution{
		service: s, env: req.Env, progress: progress{},
		stored: store.WorkflowRun{Workflow: workflow, Task: req.Task, Dir: req.Dir, Terms: req.WorkflowTerms},
		run: model.Run{
			ID: model.NewID(), Role: model.RoleWorkflow, Status: model.StatusPending, Handle: workflow.Name,
			Title: text.Line(req.Task, titleLength), Cwd: req.Dir, Project: config.ProjectRoot(req.Dir),
			CreatedAt: now, UpdatedAt: now, Limits: req.Limits.Or(settings.Limits),
		},
	}
	if err := e.chooseCheck(req.CheckRequest, settings.Worktree); err != nil {
		return nil, err
	}
	return e, model.ErrorAt("worktree", e.planWorktree(ctx, req.Worktree, settings))
}

// Resume goes on with a workflow that has failed or was cancelled.
func (s *Service) Resume(ctx context.Context, detail model.RunDetail, req model.ResumeRequest) error {
	if err := cmp.Or(model.CheckResumable("workflow", detail.ID, detail.Status), req.Validate()); err != nil {
		return err
	}
	stored, steps, err := s.store.Workflow(ctx, detail.ID)
	if err != nil {
		return err
	}
	for id, step := range steps { // a resume is a new attempt
		step.Launched, step.Failure = false, nil
		steps[id] = step
	}
	e := &execution{service: s, env: req.Env, progress: steps, stored: stored, run: detail.Run, raised: req.Limits}
	e.stored.Terms, e.run.Limits = req.Or(e.stored.Terms), req.Limits.Or(e.run.Limits)
	settings, err := e.settings(ctx)
	if err != nil {
		return err
	}
	followRenames(e.stored.Workflow, settings)
	if err := e.chooseCheck(req.CheckRequest, settings.Worktree); err != nil {
		return err
	}
	if tree := e.run.Worktree; tree != nil && tree.Removed && len(steps) > 0 {
		e.run.Warn(recreatedWarning)
	}
	if len(detail.Ancestors) > 0 {
		defer s.delegation.Supervise(detail.Ancestors[len(detail.Ancestors)-1], req.Env)()
	}
	return e.start(ctx)
}

// followRenames gives each stored step whose agent is gone the one that the settings now name for that step.
func followRenames(stored model.Workflow, settings *config.Settings) {
	current, err := settings.Workflow(stored.Name)
	if err != nil {
		return // a step that lacks its agent says so
	}
	for i, step := range stored.Steps {
		now := slices.IndexFunc(current.Steps, func(other model.WorkflowStep) bool { return other.ID == step.ID && other.HasWorkers() })
		if now >= 0 && step.HasWorkers() && !settings.HasAgent(step.Agent) {
			stored.Steps[i].Agent = current.Steps[now].Agent
		}
	}
}

// TakeOver runs a live workflow on from where another daemon has left it.
func (s *Service) TakeOver(ctx context.Context, live *pool.Workflow, run model.Run, env model.Env) (outcome model.Outcome, result string) {
	stored, steps, err := s.store.Workflow(ctx, run.ID)
	if err != nil {
		return model.Outcome{Status: model.StatusFailed, Reason: "read its progress: " + err.Error()}, ""
	}
	e := &execution{service: s, env: env, progress: steps, stored: stored, run: run}
	return e.runToEnd(ctx, live)
}
