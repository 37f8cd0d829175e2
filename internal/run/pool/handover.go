package pool

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/check"
	"covey/internal/store"
)

// Handover is all that another pool needs to go on with a suspended one's work. It holds environments, and so is never stored.
type Handover struct {
	// Runs has each live run after its parent, and a parent's queued workers in their order.
	Runs []handedRun `json:"runs,omitempty"`
	// Envs holds each environment once, since a batch's workers share theirs.
	Envs []model.Env `json:"envs,omitempty"`
	// Waiting names the runs that have queued workers, the longest waiting first.
	Waiting      []string `json:"waiting,omitempty"`
	MaxProcesses int      `json:"max_processes,omitempty"`
}

type handedRun struct {
	Run     model.Run      `json:"run"`
	Outcome *model.Outcome `json:"outcome,omitempty"`
	// Env is an index into the handover's, for a run that has work of its own: a workflow's, unless Worker is set.
	Env    *int          `json:"env,omitempty"`
	Worker *handedWorker `json:"worker,omitempty"`

	Asks         []model.Ask    `json:"asks,omitempty"`
	EarlyAnswers []earlyAnswer  `json:"early_answers,omitempty"`
	Workers      model.Tally    `json:"workers,omitempty"`
	Exhausted    bool           `json:"exhausted,omitempty"`
	Outages      []handedOutage `json:"outages,omitempty"`
	Lease        model.Duration `json:"lease,omitempty"`
}

type handedWorker struct {
	Phase        string           `json:"phase"`
	Assignment   store.Assignment `json:"assignment"`
	MaxWorkers   int              `json:"max_workers"`
	Holders      []string         `json:"holders,omitempty"`
	Prompts      []string         `json:"prompts,omitempty"`
	Resume       string           `json:"resume,omitempty"`
	Retries      int              `json:"retries,omitempty"`
	IsMidAttempt bool             `json:"is_mid_attempt,omitempty"`
	// Harnesses are handed over, since the settings that added them may have changed.
	Harnesses harness.Commands `json:"harnesses,omitempty"`

	CheckDefinition check.Definition `json:"check_definition,omitzero"`
	CheckTouched    []string         `json:"check_touched,omitempty"`
	CheckFailures   int              `json:"check_failures,omitempty"`
}

type handedOutage struct {
	Harness string        `json:"harness"`
	Cause   harness.Cause `json:"cause"`
	Reason  string        `json:"reason"`
	Since   time.Time     `json:"since"`
	Until   time.Time     `json:"until"`
	Probe   string        `json:"probe,omitempty"`
}

// phaseNames has those that a worker can be in while its pool is at rest.
var phaseNames = map[phase]string{phaseQueued: "queued", phaseWaiting: "waiting", phaseResting: "resting", phaseSuspended: "suspended"}

// CallerEnvs returns an environment of each tree's caller, by the id of the highest of covey's own runs in it.
func (h Handover) CallerEnvs() map[string]model.Env {
	tops, envs := map[string]string{}, map[string]model.Env{}
	for _, each := range h.Runs {
		top := tops[each.Run.ParentID]
		if top == "" && !each.Run.IsWatched() {
			top = each.Run.ID
		}
		tops[each.Run.ID] = top
		if envs[top] == nil && each.Env != nil {
			envs[top] = h.Envs[*each.Env]
		}
	}
	return envs
}

// HandOver empties a suspended pool, which then refuses new work. Its runs stay live in the store.
// The handover is whole even with an error, which says that the store lags behind it.
func (p *Pool) HandOver() (h *Handover, err error) {
	p.withLock(func() { p.closed = true })
	p.onceAtRest(func() {
		h = p.handoverLocked()
		p.forgetAllLocked()
	})
	return h, p.awaitEnd()
}

func (p *Pool) handoverLocked() *Handover {
	h := &Handover{MaxProcesses: p.maxProcesses}
	for _, parent := range p.waiting {
		h.Waiting = append(h.Waiting, parent.run.ID)
	}
	indexes := map[string]int{}
	addEnv := func(env model.Env) *int {
		key := strings.Join(env, "\x00")
		if _, isKnown := indexes[key]; !isKnown {
			indexes[key], h.Envs = len(h.Envs), append(h.Envs, env)
		}
		return new(indexes[key])
	}
	for next := p.rootsLocked(); len(next) > 0; next = append(next[1:], next[0].children()...) {
		h.Runs = append(h.Runs, next[0].handed(addEnv))
	}
	return h
}

func (n *node) handed(addEnv func(model.Env) *int) handedRun {
	handed := handedRun{Run: n.run, Outcome: n.outcome, EarlyAnswers: n.earlyAnswers, Workers: n.workers, Exhausted: n.exhausted}
	handed.Lease = n.lease.length
	for _, open := range n.asks {
		handed.Asks = append(handed.Asks, open.Ask)
	}
	for _, o := range n.outages {
		handed.Outages = append(handed.Outages, handedOutage{o.harness, o.cause, o.reason, o.since, o.until, o.probe})
	}
	if n.workflow != nil {
		handed.Env = addEnv(n.workflow.env)
	}
	if w := n.worker; w != nil {
		handed.Env = addEnv(w.terms.Env)
		handed.Worker = &handedWorker{
			Phase: phaseNames[w.phase], Assignment: n.assignment(), MaxWorkers: w.maxWorkers, Holders: w.holders,
			Prompts: w.prompts, Resume: w.resume, Retries: w.retries, IsMidAttempt: w.isMidAttempt, Harnesses: w.terms.AddedHarnesses(),
			CheckDefinition: w.checking.definition, CheckTouched: w.checking.touchedEarlier, CheckFailures: w.checking.failures,
		}
	}
	return handed
}

// forgetAllLocked lets go of all runs, without ending them. A timer that has fired meanwhile finds nothing to do.
func (p *Pool) forgetAllLocked() {
	for _, n := range p.nodes {
		if n.worker != nil {
			stopTimer(n.worker.deadline)
		}
		for _, o := range n.outages {
			stopTimer(o.timer)
		}
		n.worker, n.workflow, n.outages = nil, nil, nil
	}
	p.nodes, p.waiting = map[string]*node{}, nil
}

// takeOver fills a new pool with another's work. It stores nothing, and starts nothing until Continue.
func (p *Pool) takeOver(h Handover) error {
	p.isSuspended, p.isOnTrial, p.maxProcesses = true, true, h.MaxProcesses
	for _, handed := range h.Runs {
		n := newNode(handed.Run)
		n.parent, n.outcome, n.earlyAnswers, n.exhausted = p.nodes[n.run.ParentID], handed.Outcome, handed.EarlyAnswers, handed.Exhausted
		n.lease.length = handed.Lease
		maps.Copy(n.workers, handed.Workers)
		for _, a := range handed.Asks {
			n.asks = append(n.asks, p.parked(n, a))
		}
		for _, o := range handed.Outages {
			n.outages = append(n.outages, &outage{harness: o.Harness, cause: o.Cause, reason: o.Reason, since: o.Since, until: o.Until, probe: o.Probe})
		}
		p.attachLocked(n)
		switch {
		case handed.Worker != nil:
			if err := p.takeOverWorker(n, *handed.Worker, h.Envs[*handed.Env]); err != nil {
				return fmt.Errorf("take over worker %s: %w", model.ShortID(n.run.ID), err)
			}
		case handed.Env != nil:
			n.workflow = &Workflow{pool: p, node: n, id: n.run.ID, env: h.Envs[*handed.Env], isSuspended: true}
		}
	}
	for _, id := range h.Waiting {
		p.waiting = append(p.waiting, p.nodes[id])
	}
	return nil
}

func (p *Pool) takeOverWorker(n *node, handed handedWorker, env model.Env) error {
	terms, err := p.planner.TakeOver(handed.Assignment, handed.Harnesses, env)
	if err != nil {
		return err
	}
	w := newWorker(terms, n.run.Role, handed.MaxWorkers)
	w.holders, w.prompts, w.resume, w.earlierResult = handed.Holders, handed.Prompts, handed.Resume, handed.Assignment.EarlierResult
	w.retries, w.isMidAttempt = handed.Retries, handed.IsMidAttempt
	w.checking = checking{definition: handed.CheckDefinition, touchedEarlier: handed.CheckTouched, failures: handed.CheckFailures}
	for ph, name := range phaseNames {
		if name == handed.Phase {
			w.phase = ph
		}
	}
	if w.phase == phaseNone {
		return errors.New("its phase is unknown: " + handed.Phase)
	}
	n.worker = w
	p.countSlotsLocked(n, +1)
	if parent := n.parent; w.phase == phaseQueued {
		parent.active, parent.queue = without(parent.active, n), append(parent.queue, n)
	}
	return nil
}

// Continue sets the work going that the pool has taken over. runSteps takes each workflow on from its stored progress.
func (p *Pool) Continue(runSteps func(ctx context.Context, w *Workflow, run model.Run, env model.Env) (model.Outcome, string)) {
	p.withLock(func() {
		p.isSuspended, p.isOnTrial = false, false
		for _, n := range slices.Collect(maps.Values(p.nodes)) {
			p.leaseLocked(n, n.lease.length)
			for _, o := range slices.Clone(n.outages) {
				p.watchOutageLocked(n, o)
			}
			if w, run := n.workflow, n.run; w != nil && w.isSuspended {
				w.startLocked(func(ctx context.Context, w *Workflow) (model.Outcome, string) { return runSteps(ctx, w, run, w.env) })
			}
			if n.worker != nil {
				p.watchClockLocked(n)
				p.continueLocked(n)
			}
		}
	})
}
