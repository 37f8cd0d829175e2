package pool

import (
	"cmp"
	"context"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/policy/budget"
	"covey/internal/run/plan"
	"covey/internal/store"
)

const (
	// commandBuffer bounds the commands that a driver has yet to take.
	commandBuffer = 1024
	// maxWaitingMessages bounds the messages that a worker has yet to answer.
	maxWaitingMessages = 100
	reasonLength       = 500
)

// worker is the state of a worker's run from when it is queued until it ends.
type worker struct {
	phase           phase
	terms           plan.Terms
	countsAsProcess bool
	// maxWorkers binds it under a session, where each call of a tool has its own. A batch or a workflow has one for all.
	maxWorkers int
	// holders keep it from ending when its turn does.
	holders []string

	// prompts are all that it has been told and has not yet answered.
	prompts []string
	// resume is the session that has answered the prompts before those.
	resume string
	// earlierResult stands if a follow-up fails without a reply.
	earlierResult string

	meter budget.Meter
	// tokensBefore is what it had used when its latest attempt began.
	tokensBefore int64
	// stepsSinceCall counts the reports of steps since it last used tokens.
	stepsSinceCall int
	// deadline fires at its time limit, while its clock runs.
	deadline *time.Timer

	// interrupt ends the latest attempt, and commands reaches its driver for as long as that runs.
	interrupt context.CancelCauseFunc
	commands  chan harness.Command
	// given counts the prompts that the attempt began with, and withheld those that came after a suspension had begun.
	given, withheld int
	// hasCalledTool is of the latest attempt too.
	hasCalledTool bool
	// isMidAttempt says that its next start is no new attempt: a suspension has cut its turn short, or a follow-up adds one.
	isMidAttempt bool
	// retries counts those of the profile in use since the last reply. In phaseBackoff, retry starts the next for retryReason.
	retries     int
	retry       *time.Timer
	retryReason string
	checking    checking
	// ending is set from phaseStopping on.
	ending *ending
}

func newWorker(terms plan.Terms, role model.Role, maxWorkers int) *worker {
	return &worker{terms: terms, countsAsProcess: terms.CountsAsProcess(role), maxWorkers: maxWorkers}
}

func (w *worker) profile() plan.Profile { return w.terms.Profiles[0] }

// command hands the running driver a command, and reports false if that has stopped taking them.
func (w *worker) command(c harness.Command) bool {
	select {
	case w.commands <- c:
		return true
	default:
		return false
	}
}

// setPermissions replaces the policy of all its profiles, unless to is empty.
func (w *worker) setPermissions(to model.Policy) {
	for i := range w.terms.Profiles {
		w.terms.Profiles[i].Permissions = cmp.Or(to, w.terms.Profiles[i].Permissions)
	}
}

// canFallBack reports whether another agent can take over. None can continue a conversation.
func (w *worker) canFallBack() bool { return len(w.terms.Profiles) > 1 && w.resume == "" }

// followUps returns the starts of the prompts other than the task.
func (w *worker) followUps() (labels []string) {
	for _, message := range w.prompts {
		if message != w.terms.Assignment.Task && message != afterQuota && message != afterRestart {
			labels = append(labels, harness.Label(message))
		}
	}
	return labels
}

// assignment returns what a later pool needs to continue the node's worker, or to clear up after it.
func (n *node) assignment() store.Assignment {
	w := n.worker
	assignment := w.terms.Assignment
	assignment.Agent, assignment.FollowUps, assignment.EarlierResult = w.profile().Agent, w.followUps(), w.earlierResult
	assignment.EarlierOutcome = nil // it has work of its own
	assignment.Fallbacks = nil
	for _, fallback := range w.terms.Profiles[1:] {
		assignment.Fallbacks = append(assignment.Fallbacks, fallback.Agent)
	}
	return assignment
}

func (p *Pool) putAssignmentLocked(n *node) {
	runID, assignment := n.run.ID, n.assignment()
	p.journal.Add(func(tx *store.Tx) { tx.PutAssignment(runID, assignment) })
}

// workerLocked returns the node of a worker that has not ended, or nil.
func (p *Pool) workerLocked(runID string) *node {
	if n := p.nodes[runID]; n != nil && n.worker != nil {
		return n
	}
	return nil
}

func stopTimer(t *time.Timer) {
	if t != nil {
		t.Stop()
	}
}
