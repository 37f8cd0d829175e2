package pool

import (
	"context"
	"slices"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/sys/wakeup"
	"covey/internal/version"
)

const (
	// commandRoom bounds the commands that a driver has yet to take.
	commandRoom = 1024
	// maxWaitingMessages bounds the messages that a worker has yet to answer.
	maxWaitingMessages = 100
	reasonLength       = 500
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
	roused     wakeup.Signal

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
	// unbilled holds the ids of the calls that no bill has covered.
	unbilled []string
	asks     []openAsk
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

func newWorker(g *group, run model.Run, terms store.Assignment, chain []profile, env model.Env) *worker {
	w := &worker{
		group: g, run: run, terms: terms, chain: slices.Clone(chain), env: env,
		ended: make(chan struct{}), roused: wakeup.New(), calls: map[string]model.Call{},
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
	w.roused.Notify()
	return nil
}

func (p *Pool) putAssignment(w *worker) {
	runID, assignment := w.run.ID, w.assignment()
	p.journal.add(func(tx *store.Tx) { tx.PutAssignment(runID, assignment) })
}
