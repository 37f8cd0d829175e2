// Package model holds covey's vocabulary as types: runs, steps, asks, usage,
// limits, agents, teams, workflows and worktrees. It does no I/O, and every
// other package may import it.
//
// JSON field names are part of the public contract. Add fields; never rename
// or remove one.
package model

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Role is the part that a run plays in its tree.
type Role string

// The roles.
const (
	RoleSession    Role = "session"
	RoleTask       Role = "task"
	RoleTeamLead   Role = "team-lead"
	RoleTeamWorker Role = "team-worker"
	RoleBatch      Role = "batch"
	RoleWorkflow   Role = "workflow"
)

// Kind says where a worker lives.
type Kind string

// The kinds.
const (
	KindServer   Kind = "server"   // a process of its own
	KindAgent    Kind = "agent"    // an independent session
	KindSubagent Kind = "subagent" // a child of a parent session
)

// Run is one node of the tree: a harness conversation, or the batch or
// workflow that groups several.
type Run struct {
	ID        string     `json:"id"`
	ParentID  string     `json:"parent_id" doc:"Empty for the root of a tree."`
	Harness   string     `json:"harness"`
	Role      Role       `json:"role"`
	Kind      Kind       `json:"kind" doc:"Where a worker lives. Empty for all other runs."`
	Agent     string     `json:"agent"`
	Model     string     `json:"model"`
	SessionID string     `json:"session_id" doc:"The harness's id for the conversation."`
	Title     string     `json:"title"`
	Cwd       string     `json:"cwd"`
	Status    Status     `json:"status"`
	Reason    string     `json:"reason" doc:"Why the run has its status."`
	Activity  string     `json:"activity" doc:"What the run is doing now."`
	StartedAt *time.Time `json:"started_at" doc:"Null until the run first leaves the queue."`
	EndedAt   *time.Time `json:"ended_at"`
	Result    string     `json:"result" doc:"The last reply, whole or partial."`
	Usage     Usage      `json:"usage"`
	TreeUsage Usage      `json:"tree_usage" doc:"The usage of the run and all its descendants."`

	Project      string    `json:"project" doc:"The repository that holds cwd, or else cwd."`
	CreatedAt    time.Time `json:"created_at"`
	UpdatedAt    time.Time `json:"updated_at" doc:"The run's last sign of life."`
	Position     int       `json:"position" doc:"A worker's place in its batch, from 1."`
	Attempts     int       `json:"attempts" doc:"How often a worker was started on its work, retries included. A follow-up is no attempt."`
	Limits       Limits    `json:"limits,omitzero"`
	Clock        Clock     `json:"clock,omitzero"`
	Turn         Turn      `json:"turn,omitzero" doc:"What a watched run's transcript says of its state."`
	Evidence     string    `json:"evidence,omitempty" doc:"What a live watched run's status rests on."`
	PID          int       `json:"pid,omitempty" doc:"The process of a live watched run."`
	Pane         Pane      `json:"pane,omitzero" doc:"Where a live watched run is on screen."`
	Handle       string    `json:"name,omitempty" doc:"What a worker's parent or team calls it, such as researcher-2. For a workflow, its name."`
	Execution    Execution `json:"execution,omitempty" doc:"Of a subagent worker."`
	ParentStepID string    `json:"parent_step_id,omitempty" doc:"The parent's tool call that started the run."`
	Worktree     *Worktree `json:"worktree,omitempty" doc:"The git worktree that belongs to the run."`
	Check        *Check    `json:"check,omitempty" doc:"The command that its work must pass."`
	BestOf       int       `json:"best_of,omitempty" doc:"Of a batch whose workers all have one task, how many they are. One of them is to be landed."`
	Warnings     []string  `json:"warnings,omitempty"`
	Alert        Alert     `json:"alert,omitzero" doc:"Of a watched session at the root of its tree. Its next prompt clears it."`

	Branch  string      `json:"branch,omitempty" doc:"The git branch that the run last worked on."`
	Unread  bool        `json:"unread,omitempty" doc:"Whether a session's turn, or a batch or a workflow, has ended since the user last looked at it."`
	Context ContextFill `json:"context,omitzero"`

	FollowUps int             `json:"follow_ups,omitempty" doc:"How many messages a worker was sent after its task."`
	Queued    []QueuedMessage `json:"queued,omitempty" doc:"The follow-ups that the run has yet to take up, the oldest first."`

	Host    string `json:"host,omitempty" doc:"The host that owns the run, or fleet. Empty for this machine."`
	Machine string `json:"machine,omitempty" doc:"The machine of the fleet that has worked on the task."`

	StatusSince time.Time `json:"status_since,omitzero" doc:"Since when the run has had its status."`
	// ReadUntil is the time up to which the run's turns need no look. It is zero for a watched run that no person attends.
	ReadUntil time.Time `json:"-"`
}

// IsWorker reports whether covey started the run and controls it.
func (r Run) IsWorker() bool { return r.Kind != "" }

// IsRemote reports whether the run is a copy. Its paths, processes and panes are another machine's.
func (r Run) IsRemote() bool { return r.Host != "" }

// IsGroup reports whether the run is a batch or a workflow: covey's own, with workers but no conversation.
func (r Run) IsGroup() bool { return r.Role == RoleBatch || r.Role == RoleWorkflow }

// IsWatched reports whether the run is a conversation that covey did not start.
func (r Run) IsWatched() bool { return !r.IsWorker() && !r.IsGroup() }

// HasProcess reports whether the run is live in its own right. A watched session whose process has gone
// stays live for as long as a worker under it is, but can no longer be told, shown or asked anything.
func (r Run) HasProcess() bool {
	onlyWorkersLive := r.IsWatched() && r.PID == 0 && r.Evidence == string(SourceWorker)
	return !r.Status.Ended() && !onlyWorkersLive
}

// Name is the run's title, or else the best that it has.
func (r Run) Name() string { return cmp.Or(r.Title, r.Agent, "(untitled)") }

// TitleOf is the title of a workflow's step or a team's member. Its handle sets it apart from the others, who share its goal.
func TitleOf(handle, work string) string { return handle + ": " + work }

// BatchTitle is that of a batch with some tasks, before it is cut to a line.
func BatchTitle(tasks []string) string {
	const mostNamed = 100
	if len(tasks) == 1 {
		return tasks[0]
	}
	return fmt.Sprintf("%d tasks: %s", len(tasks), strings.Join(tasks[:min(len(tasks), mostNamed)], ", "))
}

// BareName is the run's name without the handle that TitleOf has put before it.
func (r Run) BareName() string {
	if r.Handle == "" {
		return r.Name()
	}
	return strings.TrimPrefix(r.Name(), TitleOf(r.Handle, ""))
}

// NewID returns a random id for a run or an ask.
func NewID() string {
	var id [8]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}

// ShortID is the prefix of a run's or an ask's id that lists show.
func ShortID(id string) string { return id[:min(len(id), 8)] }

// SetStatus moves a run that covey controls to a status, and keeps its times and its clock in step.
func (r *Run) SetStatus(to Status, reason string, now time.Time) {
	if to != r.Status {
		r.Clock, r.EndedAt = r.Clock.Enter(to.spanState(), now), nil
		if to.Ended() {
			r.EndedAt, r.Activity, r.Queued = &now, "", nil
		} else if to != StatusPending {
			r.StartedAt = cmp.Or(r.StartedAt, &now)
		}
	}
	r.Status, r.Reason, r.UpdatedAt = to, reason, now
}

// Outcome returns the status and the reason of a run that has ended.
func (r Run) Outcome() Outcome { return Outcome{r.Status, r.Reason} }

// Warn adds the warnings that the run does not have yet, and reports whether there were any. Copies of the run keep theirs.
func (r *Run) Warn(warnings ...string) (added bool) {
	for _, warning := range warnings {
		if !slices.Contains(r.Warnings, warning) {
			r.Warnings = append(slices.Clip(r.Warnings), warning)
			added = true
		}
	}
	return added
}
