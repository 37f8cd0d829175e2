package model

import "time"

// Batch is a batch's run together with its workers, in task order.
type Batch struct {
	Run
	Workers []Run `json:"workers"`
}

// RunDetail is a run with its place in the tree.
type RunDetail struct {
	Run
	Ancestors []Run `json:"ancestors" doc:"From the root down to the parent."`
	Children  []Run `json:"children"`
}

// UsageReport is a total and the rows that add up to it.
type UsageReport struct {
	Total     Usage      `json:"total"`
	Subagents Usage      `json:"subagents" doc:"The part of the total that runs below a root spent."`
	Rows      []UsageRow `json:"rows"`
}

// UsageRow is the usage of one day, project, model, harness, agent or run.
type UsageRow struct {
	Key   string `json:"key"`
	Title string `json:"title,omitempty" doc:"The title of the run, in a report by run."`
	Split string `json:"split,omitempty" doc:"The harness, model or project, in a report that is split."`
	Usage
}

// AgentList is the agents that can be used in a directory.
type AgentList struct {
	Agents   []Agent  `json:"agents"`
	Warnings []string `json:"warnings"`
}

// ProjectFile is a project's settings or agent file, and whether it is trusted.
type ProjectFile struct {
	Path    string   `json:"path"`
	Hash    string   `json:"hash"`
	Trusted bool     `json:"trusted"`
	Grants  []string `json:"grants" doc:"The keys that apply only while the file is trusted."`
}

// Event is a change in the store. It carries the present state of one run or
// ask, so a reader that falls behind gets fewer events, and never stale ones.
type Event struct {
	Seq     int64  `json:"seq"`
	Run     *Run   `json:"run,omitempty"`
	Ask     *Ask   `json:"ask,omitempty"`
	Team    string `json:"team,omitempty" doc:"The id of a team whose members, board or mailbox have changed."`
	Removed string `json:"removed,omitempty" doc:"The id of a run that is no more."`
}

// Action is what an audit entry records.
type Action string

// The audited actions.
const (
	ActionStart    Action = "start"
	ActionStop     Action = "stop"
	ActionLimit    Action = "limit"
	ActionAnswer   Action = "answer"
	ActionSend     Action = "send"
	ActionCancel   Action = "cancel"
	ActionRemove   Action = "remove"
	ActionTrust    Action = "trust"
	ActionSettings Action = "settings"
)

// AuditEntry is one line of the audit log.
type AuditEntry struct {
	ID     int64     `json:"id" doc:"Its place in the log."`
	Time   time.Time `json:"time"`
	Action Action    `json:"action"`
	RunID  string    `json:"run_id"`
	Detail string    `json:"detail"`
}

// DaemonInfo describes the running daemon.
type DaemonInfo struct {
	PID       int       `json:"pid"`
	Build     Build     `json:"build"`
	StartedAt time.Time `json:"started_at"`
	Home      string    `json:"home" doc:"The state folder."`
	Socket    string    `json:"socket"`
	Workers   int       `json:"workers" doc:"Workers that have not ended."`
	Seq       int64     `json:"seq" doc:"The number of the last event."`
	Damaged   []string  `json:"damaged_stores,omitempty" doc:"The stores that were found damaged and set aside, for as long as they are there."`

	Goroutines int    `json:"goroutines,omitempty"`
	HeapBytes  uint64 `json:"heap_bytes,omitempty" doc:"The memory in use at the last garbage collection."`
}

// Build identifies a covey binary.
type Build struct {
	Version string    `json:"version"`
	Time    time.Time `json:"time" doc:"When the binary's file was written."`
}

// IndexProgress says how far the reading of history has come, in bytes. It is done when they are equal.
type IndexProgress struct {
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
}

// History describes what covey has read of one harness.
type History struct {
	Harness  string    `json:"harness"`
	Folders  []string  `json:"folders" doc:"Those of its folders that exist."`
	Sources  int       `json:"sources" doc:"Files and databases, deleted ones included."`
	Bytes    int64     `json:"bytes"`
	Versions []string  `json:"versions" doc:"The releases that wrote them."`
	Skipped  []Skipped `json:"skipped"`
}

// Skipped is the entries of a source that could not be used for one reason.
type Skipped struct {
	Source string `json:"source,omitempty"`
	Reason string `json:"reason"`
	Count  int    `json:"count"`
	First  string `json:"first" doc:"The line or row of the first. Empty if the source cannot be read at all."`
}

// Check is one finding of "covey doctor".
type Check struct {
	Subject string     `json:"subject"`
	Level   CheckLevel `json:"level"`
	Finding string     `json:"finding"`
	Fix     string     `json:"fix,omitempty"`
}

// CheckLevel says how a check came out.
type CheckLevel string

// The check levels.
const (
	CheckFine    CheckLevel = "fine"
	CheckLacking CheckLevel = "lacking" // covey works without it
	CheckBroken  CheckLevel = "broken"
)

// Shown says whether a run's harness has put it on its screen.
type Shown struct {
	Shown bool `json:"shown"`
}

// Stats is what was done most in a period.
type Stats struct {
	Tools  []Count `json:"tools"`
	Errors []Count `json:"errors" doc:"Of tool calls and of runs."`
}

// Count is how often something happened.
type Count struct {
	Name   string `json:"name"`
	Count  int    `json:"count"`
	Failed int    `json:"failed"`
}
