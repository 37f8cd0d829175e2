package harness

import (
	"time"

	"covey/internal/model"
)

// LeadName is what a team's lead is called, unless a source says otherwise.
const LeadName = "team-lead"

// TeamFact is one thing that a source says of a harness's own team. The store
// keeps every fact, and works out the teams from all of them, so a fact may be
// reported twice and in any order. It has one of Member, Departure, Task and Message.
//
// Its JSON names are part of what is stored.
type TeamFact struct {
	// Team is the team's name. Without one, the fact is of the team that Session belongs to, if it ever joins one.
	Team string `json:"team,omitempty"`
	// Session is the conversation that is the member, or that reports the fact. A file's fact may have none.
	Session Ref        `json:"session,omitzero"`
	Origin  FactOrigin `json:"witness"`
	Time    time.Time  `json:"time"`

	Member    *Membership  `json:"seat,omitempty"`
	Departure *Departure   `json:"departure,omitempty"`
	Task      *TaskChange  `json:"task,omitempty"`
	Message   *TeamMessage `json:"message,omitempty"`
}

// FactOrigin is the sort of record that a fact is from.
type FactOrigin int

// The origins, in the order in which a message reaches them.
const (
	FromCall    FactOrigin = iota // a tool call or its result, or else a transcript
	FromFile                      // one of the team's files, as it was at some time
	FromReceipt                   // what a transcript shows to have arrived
	FromHook
)

// Membership says that a session, or a name, is a member of a team.
type Membership struct {
	Name   string `json:"name"`
	IsLead bool   `json:"leads,omitempty"`
	// CreatesTeam says that the team began at this very time, for this Goal.
	CreatesTeam bool   `json:"founds,omitempty"`
	Goal        string `json:"goal,omitempty"`
	// InProcess says that the member lives in its lead's process.
	InProcess bool `json:"in_process,omitempty"`
}

// Departure is the end of a member.
type Departure struct {
	// Name is empty for the fact's own session.
	Name string `json:"name,omitempty"`
}

// TaskDeleted is the status of a task that was taken off its board on purpose.
const TaskDeleted model.TaskStatus = "deleted"

// TaskChange is an update of a task. What is empty or nil stays as it was.
type TaskChange struct {
	ID          string           `json:"id"`
	Subject     string           `json:"subject,omitempty"`
	Description string           `json:"description,omitempty"`
	Owner       *string          `json:"owner,omitempty"`
	Status      model.TaskStatus `json:"status,omitempty"`
	// BlockedBy and Blocks add to the dependencies.
	BlockedBy []string `json:"blocked_by,omitempty"`
	Blocks    []string `json:"blocks,omitempty"`
}

// TeamMessage is a message as one origin records it.
type TeamMessage struct {
	// ID is the harness's own, if the record has it.
	ID string `json:"id,omitempty"`
	// From is empty in a call, and To in a receipt: it is the fact's session. A call without To is a broadcast.
	From    string `json:"from,omitempty"`
	To      string `json:"to,omitempty"`
	Content string `json:"content"`
	// Index tells apart the messages that arrived at once.
	Index     int  `json:"place,omitempty"`
	Delivered bool `json:"delivered,omitempty"`
	Refused   bool `json:"refused,omitempty"`
}
