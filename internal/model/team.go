package model

import (
	"cmp"
	"slices"
	"time"
)

// Limits on one of covey's own teams, so that its members cannot talk for ever.
const (
	MaxTeamMessages = 2000
	MaxTeamTasks    = 200
	MaxTeamText     = 8 << 10 // bytes of a message, or of a task's description or result
)

// Names that no member may have.
const (
	SenderPerson = "user"
	SenderCovey  = "covey"
)

// Team is a lead, its members, a board of tasks and a mailbox.
type Team struct {
	ID        string     `json:"id"`
	Name      string     `json:"name"`
	Status    Status     `json:"status"`
	Reason    string     `json:"reason"`
	Lead      string     `json:"lead" doc:"The id of the lead's run."`
	Own       bool       `json:"own" doc:"Whether covey runs the team, and does not just watch it."`
	Goal      string     `json:"goal"`
	Project   string     `json:"project"`
	Branch    string     `json:"branch,omitempty" doc:"The branch that is its result, if it works in worktrees."`
	StartedAt time.Time  `json:"started_at"`
	EndedAt   *time.Time `json:"ended_at"`
	Members   []Member   `json:"members" doc:"The lead comes first."`
	Tasks     []Task     `json:"tasks"`
	Messages  []Message  `json:"messages"`
	Usage     Usage      `json:"usage"`
	Host      string     `json:"host,omitempty" doc:"That of its lead."`
}

// Summarize fills in what follows from the runs of a team's lead and members: its project and usage, each
// member's state, the status of a watched team, and the tasks that its end has interrupted. The members,
// tasks and messages must be there.
func (t *Team) Summarize(runs []Run) {
	byID := make(map[string]Run, len(runs))
	for _, run := range runs {
		byID[run.ID] = run
	}
	lead := byID[t.Lead]
	t.Project = lead.Project
	if !t.Own {
		t.Status = cmp.Or(lead.Status, StatusCompleted)
		t.Reason, t.EndedAt = lead.Reason, lead.EndedAt
	}

	for i := range t.Tasks {
		if task := &t.Tasks[i]; task.Status == TaskInProgress && t.Status.Ended() {
			task.Status, task.Interrupted = TaskPending, true
		}
	}

	var membersUsage Usage
	for i := range t.Members {
		member := &t.Members[i]
		t.summarizeMember(member, byID[member.RunID])
		if member.RunID != t.Lead {
			membersUsage = membersUsage.Add(member.Usage)
		}
		if member.Status == StatusBlocked && !t.Status.Ended() {
			t.Status = StatusBlocked
		}
	}
	if w := t.ResultHolder().Worktree; w != nil {
		t.Branch = w.Branch
	}
	t.Usage = lead.TreeUsage
	if t.Own && lead.IsWatched() {
		t.Usage = membersUsage // a session that merely started one of covey's teams has other work too
	}

	for i, message := range t.Messages {
		isToMember := slices.ContainsFunc(t.Members, func(m Member) bool { return m.Name == message.To })
		t.Messages[i].Misaddressed = message.To != "" && !isToMember
	}
}

// ResultHolder returns the member whose branch is a team's result: the lead or, if
// that has no worktree, the one who made the last commit of the completed work.
func (t *Team) ResultHolder() Member {
	holder := Member{RunID: t.Lead}
	if i := slices.IndexFunc(t.Members, func(m Member) bool { return m.RunID == t.Lead }); i >= 0 {
		holder = t.Members[i]
	}
	if holder.Worktree != nil {
		return holder
	}
	last := ""
	for _, task := range slices.SortedFunc(slices.Values(t.Tasks), func(a, b Task) int { return a.UpdatedAt.Compare(b.UpdatedAt) }) {
		i := slices.IndexFunc(t.Members, func(m Member) bool { return m.Name == task.Owner })
		if i >= 0 && task.Commit != "" && task.Commit != last { // a task without changes has the commit of the one before
			holder, last = t.Members[i], task.Commit
		}
	}
	return holder
}

// LeftNoBranch reports whether a run is a team's member that has ended with no work beyond the team's result.
func (r Run) LeftNoBranch() bool {
	return r.Role == RoleTeamWorker && r.Worktree != nil && r.Worktree.Removed && r.Worktree.Diffstat == Diffstat{}
}

// summarizeMember takes the zero run for a member that has none.
func (t *Team) summarizeMember(member *Member, run Run) {
	member.Agent, member.Harness, member.Worktree = run.Agent, run.Harness, run.Worktree
	member.Status = cmp.Or(run.Status, StatusPending)
	if run.ID == "" && t.Status.Ended() {
		member.Status = StatusCompleted
	}
	member.Usage = run.TreeUsage
	if member.RunID == t.Lead {
		member.Usage = run.Usage
	}
	for _, task := range t.Tasks {
		if task.Owner == member.Name && task.Status == TaskInProgress {
			member.Task = task.ID
			break
		}
	}
}

// Member is a run in a team.
type Member struct {
	Name    string `json:"name"`
	RunID   string `json:"run_id" doc:"Empty until its run is known."`
	Status  Status `json:"status"`
	Agent   string `json:"agent"`
	Harness string `json:"harness"`
	Task    string `json:"task" doc:"The id of the task that it is working on."`
	Usage   Usage  `json:"usage"`

	Worktree *Worktree `json:"worktree,omitempty"`
}

// TaskStatus is how far a task on a board has come.
type TaskStatus string

// The task statuses.
const (
	TaskPending    TaskStatus = "pending"
	TaskInProgress TaskStatus = "in_progress"
	TaskCompleted  TaskStatus = "completed"
)

// Task is an entry of a team's board.
type Task struct {
	ID          string     `json:"id"`
	Subject     string     `json:"subject"`
	Description string     `json:"description"`
	Owner       string     `json:"owner" doc:"A member's name."`
	Status      TaskStatus `json:"status"`
	BlockedBy   []string   `json:"blocked_by" doc:"The tasks that come first, finished or not."`
	Result      string     `json:"result,omitempty"`
	Commit      string     `json:"commit,omitempty" doc:"Of a task that was completed in a worktree: the commit with its work, and all that was completed before."`
	Interrupted bool       `json:"interrupted,omitempty" doc:"Whether its owner was at it when the team ended. It is pending again."`
	UpdatedAt   time.Time  `json:"updated_at"`
}

// Message is an entry of a team's mailbox.
type Message struct {
	ID           string    `json:"id"`
	From         string    `json:"from"`
	To           string    `json:"to,omitempty" doc:"Absent for a broadcast."`
	Content      string    `json:"content"`
	Time         time.Time `json:"time"`
	Delivered    bool      `json:"delivered" doc:"Whether it was handed over to all that it is for."`
	Misaddressed bool      `json:"astray,omitempty" doc:"Whether it is to someone who is no member."`
}

// Blockers returns those of a task's dependencies that are on a board and not completed.
func Blockers(task Task, board []Task) []string {
	return slices.DeleteFunc(slices.Clone(task.BlockedBy), func(id string) bool {
		return !slices.ContainsFunc(board, func(t Task) bool { return t.ID == id && t.Status != TaskCompleted })
	})
}

// TeamRequest asks for a team. A member is written AGENT, with NAME= before it or @HARNESS after it if need be.
type TeamRequest struct {
	Name        string      `json:"name,omitempty"`
	Goal        string      `json:"goal"`
	Lead        string      `json:"lead,omitempty"`
	Members     []string    `json:"members"`
	Dir         string      `json:"dir" required:"false"`
	Env         Env         `json:"env" required:"false" doc:"The workers' environment. It is never stored."`
	Permissions Policy      `json:"permissions,omitempty"`
	OnQuota     QuotaPolicy `json:"on_quota,omitempty" enum:"fail,wait" doc:"Whether work waits for the reset of a quota that is used up."`
	Worktree    bool        `json:"worktree,omitempty" doc:"Give the lead and each member a git worktree and a branch of its own. The lead's is the result."`
	Limits      Limits      `json:"limits,omitzero" required:"false"`
	CheckRequest
}

// TaskRequest asks for a task on a board.
type TaskRequest struct {
	Subject     string   `json:"subject"`
	Description string   `json:"description,omitempty"`
	Owner       string   `json:"owner,omitempty"`
	BlockedBy   []string `json:"blocked_by,omitempty"`
}

// MessageRequest asks for a message to one member or, without To, to all.
type MessageRequest struct {
	To      string `json:"to,omitempty"`
	Content string `json:"content"`
}
