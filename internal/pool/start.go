package pool

import (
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
	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/text"
)

const titleLength = 100

// Start queues a batch with one worker per task, and returns the batch's id.
// If it returns an error, it has started nothing.
func (p *Pool) Start(ctx context.Context, req model.StartRequest, settings *config.Settings) (string, error) {
	if err := req.Validate(); err != nil {
		return "", err
	}
	if err := checkDir(req.Dir); err != nil {
		return "", err
	}
	chain, warnings, err := p.profiles(req, settings)
	if err != nil {
		return "", err
	}
	t := newBatch(req, chain[0], settings)
	t.run.Warnings = slices.Concat(settings.Warnings, warnings)
	env := p.workerEnv(req.Env, req.Dir)
	workers := make([]*worker, len(req.Tasks))
	for i, task := range req.Tasks {
		workers[i] = newWorker(t, t.workerRun(i+1, task, chain[0]), task, chain, env)
		workers[i].prompts = []string{task}
	}
	if err := chain[0].driver.Check(ctx, workers[0].spec(chain[0])); err != nil {
		return "", err
	}

	err = p.store.Write(ctx, func(tx *store.Tx) {
		tx.PutRun(t.run)
		for _, w := range workers {
			tx.PutRun(w.run)
			tx.PutAssignment(w.run.ID, store.Assignment{Task: w.task, Agent: chain[0].Agent})
		}
	})
	if err != nil {
		return "", err
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.maxProcesses = settings.MaxProcesses
	t.tally[model.StatusPending] = len(workers)
	for _, w := range workers {
		p.enqueue(w)
	}
	if p.closed {
		p.stopTree(t, cancelled("the daemon was stopped"))
		return "", model.ErrStopping()
	}
	p.dispatch()
	return t.run.ID, nil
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

func newBatch(req model.StartRequest, first profile, settings *config.Settings) *tree {
	now := time.Now()
	title := req.Tasks[0]
	if len(req.Tasks) > 1 {
		title = fmt.Sprintf("%d tasks: %s", len(req.Tasks), strings.Join(req.Tasks[:min(len(req.Tasks), titleLength)], ", "))
	}
	return &tree{tally: model.Tally{}, run: model.Run{
		ID: model.NewID(), Role: model.RoleBatch, Status: model.StatusPending,
		Harness: first.Harness, Agent: first.Name, Title: text.Line(title, titleLength),
		Cwd: req.Dir, Project: config.ProjectRoot(req.Dir), CreatedAt: now, UpdatedAt: now,
		Limits: req.Limits.Or(first.Limits).Or(settings.Limits),
	}}
}

// workerRun returns the run of the worker at a position in a batch.
func (t *tree) workerRun(position int, task string, first profile) model.Run {
	return model.Run{
		ID: model.NewID(), ParentID: t.run.ID, Position: position, Role: model.RoleTask, Status: model.StatusPending,
		Harness: first.Harness, Kind: first.Kind, Agent: first.Name, Model: first.Model, Title: text.Line(task, titleLength),
		Cwd: t.run.Cwd, Project: t.run.Project, CreatedAt: t.run.CreatedAt, UpdatedAt: t.run.CreatedAt,
		Limits: model.Limits{MaxTokens: t.run.Limits.MaxTokens, Timeout: t.run.Limits.Timeout},
	}
}
