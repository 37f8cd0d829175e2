package model

import (
	"slices"
	"time"
)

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

// TeamLead returns the run's id if it leads a team, that of the lead if it is a team's batch, and else "".
func (d RunDetail) TeamLead() string {
	for _, child := range d.Children {
		switch {
		case child.Role == RoleTeamWorker:
			return d.ID
		case child.Role == RoleTeamLead && d.Role == RoleBatch:
			return child.ID
		}
	}
	return ""
}

// Cancelled is a run that a person has cancelled.
type Cancelled struct {
	RunDetail
	Note string `json:"note,omitempty" doc:"What is yet to take effect on a watched run, or could not be done."`
}

// Period is a range of time. A zero time sets no bound.
type Period struct {
	Since time.Time `json:"since,omitzero" doc:"Its first moment. Absent if it has no start."`
	Until time.Time `json:"until,omitzero" doc:"The first moment after it. Absent if it goes on."`
}

// UsageReport is a total and the rows that add up to it.
type UsageReport struct {
	Total     Usage      `json:"total"`
	Subagents Usage      `json:"subagents" doc:"The part of the total that runs below a root spent."`
	Rows      []UsageRow `json:"rows"`
	Project   string     `json:"project,omitempty" doc:"The only one that is counted, as the query names it."`
	Host      string     `json:"host,omitempty" doc:"Likewise."`

	LowerBound bool     `json:"lower_bound" doc:"The total leaves something out: history that is unread, partial calls, or calls with neither a price nor an estimate."`
	Unread     []Unread `json:"unread,omitempty" doc:"History that covey could not read, and that may hold calls of the period. GET /histories has the details."`
}

// IsLowerBound reports whether some of the calls lack a cost, or were not reported in full.
func (u Usage) IsLowerBound() bool { return u.UncostedCalls() > 0 || u.PartialCalls > 0 }

// UsageRow is the usage of one hour, day, project, model, harness, agent, run, session, branch or host.
type UsageRow struct {
	Key     string `json:"key"`
	Title   string `json:"title,omitempty" doc:"The title of the run, in a report by run or by session."`
	Project string `json:"project,omitempty" doc:"That of the session or the branch, in a report by one of those."`
	Split   string `json:"split,omitempty" doc:"The harness, model or project, in a report that is split."`
	Usage
}

// TurnCost is what one prompt of a run has led to.
type TurnCost struct {
	StepID    string    `json:"step_id" doc:"The prompt's step. Empty for what came before the first prompt."`
	Prompt    string    `json:"prompt" doc:"Its start, on one line."`
	Time      time.Time `json:"time"`
	Usage     Usage     `json:"usage" doc:"Of the run's own calls, up to its next prompt."`
	TreeUsage Usage     `json:"tree_usage" doc:"With all that the subagents have used."`
	Subagents []string  `json:"subagents" doc:"The ids of the children that the turn started."`
}

// AgentList is the agents that can be used in a directory.
type AgentList struct {
	Agents   []Agent  `json:"agents"`
	Warnings []string `json:"warnings"`
}

// AllWarnings returns those about the settings, and then those about each agent.
func (l AgentList) AllWarnings() []string {
	warnings := slices.Clone(l.Warnings)
	for _, agent := range l.Agents {
		warnings = append(warnings, agent.Warnings...)
	}
	return warnings
}

// ProjectFile is a project's settings or agent file, and whether it is trusted.
type ProjectFile struct {
	Path    string   `json:"path"`
	Hash    string   `json:"hash"`
	Trusted bool     `json:"trusted"`
	Grants  []string `json:"grants" doc:"The keys that apply only while the file is trusted."`
}

// Event is a change in the store. It carries the present state of one run or
// ask, or names a team or a removed run. A reader that falls behind gets fewer
// events, and never stale ones.
type Event struct {
	Seq     int64  `json:"seq"`
	Run     *Run   `json:"run,omitempty"`
	Ask     *Ask   `json:"ask,omitempty"`
	Team    string `json:"team,omitempty" doc:"The id of a team whose members, board or mailbox have changed."`
	Removed string `json:"removed,omitempty" doc:"The id of a run that is no more."`
	// Outage says why changes cannot be stored for now. It travels as a named event, and the client gives it the latest Seq.
	Outage *Error `json:"-"`
	// Quota travels likewise, to those who ask for it.
	Quota []Quota `json:"-"`
	// Hosts travels likewise. It is empty, and not nil, once the last is removed.
	Hosts []Host `json:"-"`
}

// Diagnosis is one finding of "covey doctor".
type Diagnosis struct {
	Subject string         `json:"subject"`
	Level   DiagnosisLevel `json:"level"`
	Finding string         `json:"finding"`
	Fix     string         `json:"fix,omitempty"`
}

// DiagnosisLevel says how grave a diagnosis is.
type DiagnosisLevel string

// The levels of a diagnosis.
const (
	DiagnosisFine    DiagnosisLevel = "fine"
	DiagnosisLacking DiagnosisLevel = "lacking" // covey works without it
	DiagnosisBroken  DiagnosisLevel = "broken"
)

// Shown says whether a run's harness has put it on its screen.
type Shown struct {
	Shown bool `json:"shown"`
}

// Stats is what was done most in a period.
type Stats struct {
	Tools  []Count `json:"tools" doc:"By each harness's own name for them."`
	Kinds  []Count `json:"kinds" doc:"The same calls by the kind of tool: shell, edit, read, web, agent or other."`
	Errors []Count `json:"errors" doc:"Of tool calls and of runs."`
}

// Count is how often something happened.
type Count struct {
	Name   string `json:"name"`
	Count  int    `json:"count"`
	Failed int    `json:"failed"`
}

// Grouping is what a usage report has one row for.
type Grouping string

// The groupings.
const (
	ByHour    Grouping = "hour"
	ByDay     Grouping = "day"
	ByProject Grouping = "project"
	ByModel   Grouping = "model"
	ByHarness Grouping = "harness"
	ByAgent   Grouping = "agent"
	ByRun     Grouping = "run"
	BySession Grouping = "session" // the root of a tree, with its descendants
	ByBranch  Grouping = "branch"  // of one project
	ByHost    Grouping = "host"    // with LocalHost for this machine
)

// HourLayout is the form of the key of an hour.
const HourLayout = "2006-01-02 15:00"

// Groupings lists every grouping.
var Groupings = []Grouping{ByHour, ByDay, ByProject, ByModel, ByHarness, ByAgent, ByRun, BySession, ByBranch, ByHost}

// StartOfDay returns the start of t's day, in t's zone.
func StartOfDay(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, t.Location())
}
