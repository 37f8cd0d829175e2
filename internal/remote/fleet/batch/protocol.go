// Package batch is the fleet's part in Temporal: its workflows, and all that crosses the network to them.
//
// A batch's workflow hands out the budget and keeps a window of tasks under way. Each task is a workflow of its own, which
// outlives the batch's continuing as new, and each attempt at it is an activity on some machine.
//
// What is here is replayed from histories that an earlier release wrote. Add fields, and never rename one. Guard a change
// in the order of a workflow's commands with workflow.GetVersion. No type has room for an environment or a transcript.
package batch

import (
	"crypto/sha256"
	"fmt"
	"time"

	"covey/internal/model"
)

// The names that Temporal knows.
const (
	// WorkflowQueue is polled by every machine and every caller.
	WorkflowQueue = "covey"
	// AttemptActivity takes an Attempt, and returns a Result. Its heartbeats carry a Heartbeat.
	AttemptActivity = "covey.Attempt"

	batchWorkflow, taskWorkflow = "covey.Batch", "covey.Task"

	claimUpdate                           = "claim"
	specQuery, progressQuery, answerQuery = "spec", "progress", "answer"
	cancelSignal, askSignal, answerSignal = "cancel", "ask", "answer"
	lostSignal, endedSignal, probeSignal  = "lost", "ended", "probe"
	unwantedQuery                         = "unwanted"
)

// HeartbeatTimeout is how long a machine may be silent before its task goes to another.
const HeartbeatTimeout = 30 * time.Second

// MaxResult is how many bytes of a reply, or of a check's output, enter Temporal.
const MaxResult = 4 << 10

// maxReason is how many bytes are kept of why something has stopped.
const maxReason = 1 << 10

// AttemptQueue is polled by the machines that serve a repository with a harness. All of them poll that of the harness "".
func AttemptQueue(repo, harness string) string {
	sum := sha256.Sum256([]byte(repo))
	return fmt.Sprintf("covey-%x-%s", sum[:8], harness)
}

func batchWorkflowID(id string) string          { return "covey-" + id }
func taskWorkflowID(id string, task int) string { return fmt.Sprintf("covey-%s-%d", id, task) }

// Spec is a batch as its caller has asked for it.
type Spec struct {
	Terms
	Prompts Prompts `json:"prompts"`
	// Limits are the tree's: MaxWorkers, MaxTotalTokens and MaxCost. Zero is no limit.
	Limits    model.Limits `json:"limits"`
	CreatedAt time.Time    `json:"created_at"`
	Origin    Origin       `json:"origin"`
}

// Origin is what only callers need of a batch's start. It has no path of the caller's, which would give away HOME.
type Origin struct {
	// Branch is where the work is to land.
	Branch string `json:"branch,omitempty"`
	// Unserved warns that no machine was listed for the tasks. It holds until one takes a task.
	Unserved string `json:"unserved,omitempty"`
}

// Terms are what all of a batch's tasks share. A machine's own settings decide the rest.
type Terms struct {
	// ID is that of the batch's run.
	ID string `json:"id"`
	// Repo names the repository as a machine does, with no credentials. Dir is the working directory, from its top.
	Repo   string `json:"repo"`
	Commit string `json:"commit"`
	Dir    string `json:"dir,omitempty"`

	Agent       string            `json:"agent,omitempty"`
	Harness     string            `json:"harness,omitempty"`
	Model       string            `json:"model,omitempty"`
	Permissions model.Policy      `json:"permissions,omitempty"`
	OnQuota     model.QuotaPolicy `json:"on_quota,omitempty"`
	Retries     *int              `json:"retries,omitempty"`
	model.CheckRequest
	// WorkerLimits are MaxTokens and Timeout.
	WorkerLimits model.Limits `json:"worker_limits"`

	HeartbeatTimeout model.Duration `json:"heartbeat_timeout"`
}

// Key names an attempt within its batch. Both count from 1.
type Key struct {
	Task    int `json:"task"`
	Attempt int `json:"attempt"`
}

// Attempt is one machine's try at a task.
type Attempt struct {
	Key
	Terms  Terms  `json:"terms"`
	Prompt string `json:"prompt"`
}

// Branch is where the attempt's work is pushed. Only that of the attempt in a task's Result counts.
func (a Attempt) Branch() string {
	return fmt.Sprintf("covey/fleet/%s/%d-%d", model.ShortID(a.Terms.ID), a.Task, a.Attempt)
}

// Worker is an attempt as its machine reports it.
type Worker struct {
	Key
	Machine string `json:"machine"`
	// RunID is that of the worker on its machine. It is empty until that has started.
	RunID     string      `json:"run_id,omitempty"`
	Harness   string      `json:"harness,omitempty"`
	Agent     string      `json:"agent,omitempty"`
	Model     string      `json:"model,omitempty"`
	StartedAt time.Time   `json:"started_at,omitzero"`
	Usage     model.Usage `json:"usage"`
}

// Heartbeat is for display. It is no ledger, since the last ones may be lost.
type Heartbeat struct {
	Worker
	Activity string `json:"activity,omitempty"`
}

// Result is how a task has ended. Only Outcome is set for one that no machine has finished.
type Result struct {
	Worker
	model.Outcome
	EndedAt  time.Time    `json:"ended_at"`
	Reply    string       `json:"reply,omitempty"`
	Check    *model.Check `json:"check,omitempty"`
	Warnings []string     `json:"warnings,omitempty"`
	// Branch and Commit are empty if the worker changed nothing.
	Branch   string         `json:"branch,omitempty"`
	Commit   string         `json:"commit,omitempty"`
	Diffstat model.Diffstat `json:"diffstat"`
}

// Claim reports what an attempt has spent, and asks for more. An attempt spends nothing before its first.
type Claim struct {
	Worker
	// Final gives back the rest. An attempt that has returned a Result needs no final claim, but one that was cut off does.
	Final bool `json:"final,omitempty"`
}

// Grant answers a Claim.
type Grant struct {
	// Allowance is all that the attempt may spend, in MaxTotalTokens and MaxCost. It never shrinks.
	Allowance model.Limits `json:"allowance"`
	// Wait says that the allowance is used up for now, and that others may give some back.
	Wait bool `json:"wait,omitempty"`
	// Refusal says why the attempt must end.
	Refusal string `json:"refusal,omitempty"`
}

// Ask is a worker's request for a person. One that is no longer open takes it away.
type Ask struct {
	Key
	Ask model.Ask `json:"ask"`
	// Answer is set once a person has given one.
	Answer *model.Answer `json:"answer,omitempty"`
}

// Progress is the state of a batch.
type Progress struct {
	// Started counts the tasks that have had their turn. If the batch has stopped, the rest never do.
	Started int `json:"started"`
	// Ended are the tasks that have a Result, in the order of their ends, less as many as the query skips.
	// One that is cancelled before its turn is among them at once.
	Ended []int `json:"ended"`
	// Live are the attempts under way, and Lost the latest that were cut off, as far as they have reported.
	Live []Worker `json:"live"`
	Lost []Worker `json:"lost"`
	Asks []Ask    `json:"asks"`
	// Unreported is what lost attempts may have spent beyond their reports.
	Unreported model.Usage `json:"unreported,omitzero"`
	// Stop says why no more tasks start.
	Stop    model.Outcome `json:"stop,omitzero"`
	EndedAt time.Time     `json:"ended_at,omitzero"`
}

// Cancel stops a task or, with Task zero, the batch.
type Cancel struct {
	Task   int    `json:"task,omitempty"`
	Reason string `json:"reason"`
}
