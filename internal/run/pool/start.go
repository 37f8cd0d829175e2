package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/tools"
	"covey/internal/store"
	"covey/internal/text"
)

const titleLength = 100

// Plan is a request for workers, and where in the tree they go.
type Plan struct {
	model.StartRequest
	Settings *config.Settings
	// Under is the run that the work hangs under. Nil starts a tree.
	Under *model.Run
	// Direct makes the workers children of Under itself, with no batch between.
	Direct bool
	// Flow, unless nil, takes the plan's one worker, under RunID and Title. Under is then the workflow's parent.
	Flow         *Flow
	RunID, Title string
	// SharedWorktree, unless nil, is another run's worktree that holds Dir. The workers then get none of their own.
	SharedWorktree *model.Worktree
	// Digest tells a subagent of its parent's conversation.
	Digest string

	// Adjust, unless nil, changes each agent before it is used.
	Adjust func(model.Agent) model.Agent
	// The rest is for workers that are more than a task.
	Role       model.Role
	Handle     string
	CoveyTools []string
	HeldBy     string
	// Dormant workers are not given their task: they rest until they are told something.
	Dormant bool
}

// Started is what Start has queued.
type Started struct {
	// BatchID is empty for a Direct plan, and in a Flow.
	BatchID  string
	Workers  []string
	Warnings []string
}

// Check reports what would make Start refuse a plan.
func (p *Pool) Check(ctx context.Context, plan Plan) error {
	_, _, err := p.prepare(ctx, plan)
	return err
}

// Start queues a worker per task. If it returns an error, it has started nothing.
func (p *Pool) Start(ctx context.Context, plan Plan) (started Started, err error) {
	workers, warnings, err := p.prepare(ctx, plan)
	if err != nil {
		return started, err
	}
	traceparent, untraced := p.tracePlan(ctx, plan, workers)
	warnings = append(warnings, untraced...)
	g := workers[0].group
	isBatch := !plan.Direct && plan.Flow == nil
	switch started.Warnings = warnings; {
	case isBatch:
		started.BatchID, g.run.Warnings = g.run.ID, warnings
	case plan.Flow != nil:
		g = plan.Flow.group
	default:
		p.reopening.Lock()
		defer p.reopening.Unlock()
		if g, err = p.loadGroup(ctx, plan.Under.ID, g.run.Limits); err != nil {
			return started, err
		}
	}
	if err := p.place(g, workers, plan); err != nil {
		return started, err
	}
	err = p.store.Write(ctx, func(tx *store.Tx) {
		if isBatch {
			tx.PutRun(g.run)
			tx.PutTraceparent(g.run.ID, traceparent)
		}
		for _, w := range workers {
			tx.PutRun(w.run)
			tx.PutAssignment(w.run.ID, w.assignment())
			started.Workers = append(started.Workers, w.run.ID)
		}
	})
	if err != nil {
		return Started{}, err
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.maxProcesses = plan.Settings.MaxProcesses
	g.tally[model.StatusPending] += len(workers)
	for _, w := range workers {
		p.enqueue(w)
	}
	switch {
	case p.closed:
		p.stopGroup(g, cancelled(model.ReasonDaemonStopped))
		return Started{}, model.ErrStopping()
	case g.hasLostLead():
		p.stopChildren(g.lead)
	}
	p.dispatch()
	return started, nil
}

// prepare makes a plan's workers, in a new batch, and checks that they can run.
func (p *Pool) prepare(ctx context.Context, plan Plan) (workers []*worker, warnings []string, err error) {
	if err := cmp.Or(plan.Validate(), checkDir(plan.Dir)); err != nil {
		return nil, nil, err
	}
	chain, warnings, err := p.profiles(plan)
	if err != nil {
		return nil, nil, err
	}
	first, batch, env := chain[0], newBatch(plan, chain[0]), p.workerEnv(plan.Env, plan.Dir)
	common := store.Assignment{CoveyTools: plan.CoveyTools}
	if plan.Under == nil && plan.CoveyTools == nil {
		common.CoveyTools = tools.ForRecursion(first.Recursion)
	}
	if slices.ContainsFunc(chain, func(p profile) bool { return p.Kind == model.KindSubagent }) {
		if common.Parent, err = parentOf(plan, first); err != nil {
			return nil, nil, err
		}
	}
	for _, task := range plan.Tasks {
		common.Task = task
		w := newWorker(batch, workerRun(batch.run, plan, task, first), common, chain, env)
		if plan.Direct {
			w.maxWorkers = batch.run.Limits.MaxWorkers
		}
		if !plan.Dormant {
			w.prompts = []string{task}
		}
		if plan.HeldBy != "" {
			w.holders = []string{plan.HeldBy}
		}
		workers = append(workers, w)
	}
	lacking, err := p.isolate(ctx, plan, workers)
	if err != nil {
		return nil, nil, err
	}
	return workers, slices.Concat(plan.Settings.Warnings, warnings, lacking), workers[0].check(ctx, plan.Dir)
}

// place gives workers their parent, and their positions and names after those that it has already.
func (p *Pool) place(g *group, workers []*worker, plan Plan) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if reason := g.payer.limitReached(atLimit); reason != "" {
		return model.Conflict("there is no room for another worker (%s)", reason).
			WithFix("The limit is max_total_tokens or max_cost in the settings.")
	}
	for i, w := range workers {
		w.group, w.run.ParentID, w.run.Position = g, g.run.ID, g.tally.Total()+i+1
		if plan.Under != nil {
			w.run.Handle = fmt.Sprintf("%s-%d", strings.ReplaceAll(w.run.Agent, "/", "-"), w.run.Position)
		}
		w.run.Handle = cmp.Or(plan.Handle, w.run.Handle)
	}
	return nil
}

func parentOf(plan Plan, first profile) (*harness.Parent, error) {
	if plan.Under == nil || plan.Under.SessionID == "" {
		return nil, model.Invalid("a worker of kind subagent needs a parent session").
			WithFix(`Name one with --parent ("covey ps" lists them), or choose another --kind.`)
	}
	parent := &harness.Parent{Harness: plan.Under.Harness, SessionID: plan.Under.SessionID, Dir: plan.Under.Cwd}
	parent.Full = first.Context == model.ContextFull && first.Harness == parent.Harness
	if first.Context != model.ContextNone && !parent.Full {
		parent.Digest = plan.Digest
	}
	return parent, nil
}

func checkDir(dir string) error {
	if !filepath.IsAbs(dir) {
		return model.Invalid("the working directory %q is not an absolute path", dir).WithFix("Give the whole path.")
	}
	info, err := os.Stat(dir)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if err == nil && !info.IsDir() {
		err = errors.New("not a directory")
	}
	if err != nil {
		return model.Invalid("cannot work in %s: %v", dir, err).WithFix("Create the directory, or start a new run from another.")
	}
	return nil
}

func newBatch(plan Plan, first profile) *group {
	now, title := time.Now(), plan.Tasks[0]
	if len(plan.Tasks) > 1 {
		title = fmt.Sprintf("%d tasks: %s", len(plan.Tasks), strings.Join(plan.Tasks[:min(len(plan.Tasks), titleLength)], ", "))
	}
	g := newGroup(model.Run{
		ID: model.NewID(), Role: model.RoleBatch, Status: model.StatusPending,
		Harness: first.Harness, Agent: first.Name, Title: text.Line(title, titleLength),
		Cwd: plan.Dir, Project: config.ProjectRoot(plan.Dir), CreatedAt: now, UpdatedAt: now,
		Limits: plan.Limits.Or(first.Limits).Or(plan.Settings.Limits),
	})
	if plan.Under != nil {
		g.run.ParentID = plan.Under.ID
	}
	return g
}

func workerRun(batch model.Run, plan Plan, task string, first profile) model.Run {
	run := model.Run{
		ID: cmp.Or(plan.RunID, model.NewID()), Role: cmp.Or(plan.Role, model.RoleTask), Status: model.StatusPending,
		Harness: first.Harness, Kind: first.Kind, Agent: first.Name, Model: first.Model, Title: text.Line(cmp.Or(plan.Title, task), titleLength),
		Cwd: batch.Cwd, Project: batch.Project, CreatedAt: batch.CreatedAt, UpdatedAt: batch.CreatedAt,
		Limits: model.Limits{MaxTokens: batch.Limits.MaxTokens, Timeout: batch.Limits.Timeout},
	}
	if run.Kind == model.KindSubagent {
		run.Execution = cmp.Or(first.Execution, model.ExecutionBackground)
	}
	return run
}
