package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/text"
	"covey/internal/version"
)

const (
	// commandRoom bounds the commands that a driver has yet to take.
	commandRoom = 1024
	// maxSetupFaults is how many workers may show that a batch cannot work, before the rest are spared.
	maxSetupFaults = 3
	reasonLength   = 500
)

// worker is a worker from when it is queued until it ends. The pool's lock
// guards all fields that change.
type worker struct {
	group *group
	// terms is the worker's assignment, less its agent.
	terms store.Assignment
	env   model.Env
	// processes is how many of the machine's worker processes its slot reserves: 0 or 1.
	processes int
	// maxWorkers, unless zero, stands for the group's: each of a parent's calls has its own.
	maxWorkers int
	hasSlot    bool
	ended      chan struct{}
	roused     chan struct{}

	// run's Usage is kept up here, ahead of the store's.
	run model.Run
	// chain is the profile in use, followed by its fallbacks.
	chain []profile
	// prompts are all that the worker has been told and has not yet answered.
	prompts []string
	// resume is the session that has answered the prompts before those.
	resume string
	// earlierResult stands if a follow-up fails without a reply.
	earlierResult string
	calls         map[string]model.Call
	asks          []openAsk
	// stepsSinceCall counts the reports of steps since the worker last used tokens.
	stepsSinceCall int

	holders []string
	resting bool

	// commands is nil between attempts.
	commands chan harness.Command
	// interrupt is nil while the worker is queued.
	interrupt context.CancelFunc
	ending    *ending
	alarm     *time.Timer
}

// ending is how a worker is to end, or with no status, that it ends by itself.
// The reason is worked out last, when its figures are final.
type ending struct {
	status model.Status
	reason func() string
}

func cancelled(reason string) ending {
	return ending{model.StatusCancelled, func() string { return reason }}
}

func newWorker(g *group, run model.Run, terms store.Assignment, chain []profile, env model.Env) *worker {
	w := &worker{
		group: g, run: run, terms: terms, chain: slices.Clone(chain), env: env,
		ended: make(chan struct{}), roused: make(chan struct{}, 1), calls: map[string]model.Call{},
	}
	// A lead takes no slot on the machine, or leads could leave none for the workers that they wait for.
	isLead := len(terms.CoveyTools) > 0 && run.Role != model.RoleTeamWorker
	if slices.ContainsFunc(chain, profile.hasOwnProcess) && !isLead {
		w.processes = 1
	}
	return w
}

func (w *worker) assignment() store.Assignment {
	assignment := w.terms
	assignment.Agent, assignment.FollowUps, assignment.EarlierResult = w.chain[0].Agent, w.followUps(), w.earlierResult
	return assignment
}

// followUps returns the starts of the prompts other than the task.
func (w *worker) followUps() (labels []string) {
	for _, message := range w.prompts {
		if message != w.terms.Task {
			labels = append(labels, harness.Label(message))
		}
	}
	return labels
}

func (w *worker) spec(with profile) harness.Spec {
	spec := harness.Spec{
		RunID: w.run.ID, Kind: with.Kind, Title: w.run.Title,
		Prompt: strings.Join(w.prompts, "\n\n"), Resume: w.resume,
		Model: with.Model, Instructions: with.Prompt, Tools: with.Tools,
		CoveyTools: w.terms.CoveyTools, Covey: version.Program(),
		Program: with.program, Dir: w.run.Cwd, Env: w.env.With(model.RunVariable, w.run.ID),
	}
	if with.Kind == model.KindSubagent {
		spec.Parent = w.terms.Parent
	}
	w.confine(&spec)
	return spec
}

// check has the driver look for what would keep the worker from running, in a directory that exists.
func (w *worker) check(ctx context.Context, dir string) error {
	spec := w.spec(w.chain[0])
	spec.Dir, spec.Env = dir, spec.Env.With("PWD", dir)
	return w.chain[0].driver.Check(ctx, spec)
}

// take adds a message to what the worker has to answer.
func (w *worker) take(message string) error {
	if len(w.prompts) > maxWaitingMessages || len(w.commands) == commandRoom {
		return model.Conflict("worker %s has %d messages yet to answer", model.ShortID(w.run.ID), len(w.prompts)).
			WithFix(`Wait for it with "covey wait", then send again.`)
	}
	w.prompts = append(w.prompts, message)
	if w.commands != nil {
		w.commands <- harness.Command{Message: message}
	}
	w.rouse()
	return nil
}

// stop ends a queued worker, and interrupts an active one. The first reason stands.
func (p *Pool) stop(w *worker, why ending) {
	if w.ending != nil {
		return
	}
	w.ending = &why
	p.stopChildren(w)
	if w.interrupt != nil {
		w.interrupt()
	} else {
		p.finish(w, nil)
	}
}

// finish ends a worker of which nothing runs any more.
func (p *Pool) finish(w *worker, err error) {
	status, reason := model.StatusCompleted, ""
	if w.ending != nil && w.ending.status != "" {
		status, reason = w.ending.status, w.ending.reason()
	} else if err != nil {
		status, reason = model.StatusFailed, text.Line(err.Error(), reasonLength)
	}
	if status != model.StatusCompleted {
		w.run.Result = cmp.Or(w.run.Result, w.earlierResult)
		for _, label := range w.followUps() {
			p.note(w.run.ID, "not delivered: "+label, true)
		}
	}
	if w.run.Attempts == 0 {
		w.run.Worktree = neverMade(w.run)
	}
	p.setStatus(w, status, reason)
	outcome := describeEnd(status, reason)
	if status != model.StatusCompleted {
		p.note(w.run.ID, outcome, status == model.StatusFailed)
	}
	p.audit(model.ActionStop, w.run.ID, outcome)
	p.release(w)
	close(w.ended)
}

// spareQueue cancels a tree's queued workers once it is plain that they would all fail.
func (p *Pool) spareQueue(g *group, err error) {
	fault, ok := errors.AsType[*harness.Fault](err)
	if !ok || fault.Cause != harness.CauseSetup || g.run.TreeUsage.Calls > 0 {
		g.setupFaults = 0
		return
	}
	if g.setupFaults++; g.setupFaults >= maxSetupFaults {
		p.stopQueued(g, cancelled(fmt.Sprintf("not started, after %d workers failed with: %s",
			g.setupFaults, text.Line(fault.Reason, reasonLength))))
	}
}

func describeEnd(status model.Status, reason string) string {
	return strings.TrimSuffix(string(status)+": "+reason, ": ")
}

// note adds what happened to a run to its trace.
func (p *Pool) note(runID, label string, failed bool) {
	p.addStep(runID, newNote(label, failed))
}

func newNote(label string, failed bool) model.Step {
	return model.Step{ID: model.NewID(), Kind: model.StepNote, Label: label, Failed: failed, Time: time.Now()}
}

func (p *Pool) addStep(runID string, step model.Step) {
	p.journal.add(func(tx *store.Tx) { tx.AddSteps(runID, step) })
}

func (p *Pool) putAssignment(w *worker) {
	runID, assignment := w.run.ID, w.assignment()
	p.journal.add(func(tx *store.Tx) { tx.PutAssignment(runID, assignment) })
}
