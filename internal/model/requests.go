package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Limits on the size of requests.
const (
	MaxTasks        = 10_000
	MaxPromptSize   = 1 << 20   // bytes of one task or message
	MaxResultSize   = 1 << 20   // bytes that are kept of a reply
	MaxSteeringSize = 128 << 10 // bytes of a message to a watched run
	MaxRetries      = 10
	MaxRequestSize  = 16 << 20
)

// ErrTooLarge is the error for a request over MaxRequestSize.
func ErrTooLarge() *Error {
	return Invalid("the request is larger than %d MiB", MaxRequestSize>>20).WithFix("Split the tasks over several runs.")
}

// StartRequest asks for a batch with one worker per task. What it leaves out
// comes from the agent, and then from the settings.
type StartRequest struct {
	Tasks       []string    `json:"tasks"`
	Dir         string      `json:"dir" required:"false" doc:"The absolute path of the workers' working directory. The web UI may leave it out."`
	Env         Env         `json:"env" required:"false" doc:"The workers' environment, as NAME=value. It is never stored. The web UI may leave it out."`
	Parent      string      `json:"parent,omitempty" doc:"The run to hang the batch under. The kind subagent needs one."`
	Agent       string      `json:"agent,omitempty"`
	Harness     string      `json:"harness,omitempty"`
	Kind        Kind        `json:"kind,omitempty"`
	Model       string      `json:"model,omitempty"`
	Permissions Policy      `json:"permissions,omitempty"`
	OnQuota     QuotaPolicy `json:"on_quota,omitempty" enum:"fail,wait" doc:"Whether work waits for the reset of a quota that is used up."`
	Retries     *int        `json:"retries,omitempty"`
	Worktree    bool        `json:"worktree,omitempty" doc:"Give each worker a git worktree and a branch of its own."`
	BestOf      int         `json:"best_of,omitempty" doc:"Run the one task so many times, in worktrees. The harness and the model may then be lists, with commas."`
	Limits      Limits      `json:"limits,omitzero" required:"false"`
	Host        string      `json:"host,omitempty" doc:"The host to run on, or fleet. On a host, dir defaults to the caller's, and one that is relative or in this machine's home is taken from the home there. env never leaves this machine."`
	Lease       Duration    `json:"lease,omitempty" doc:"Cancel the batch after this time, unless its lease is renewed."`
	CheckRequest

	Fleet FleetOptions `json:"fleet,omitzero" required:"false" doc:"Only with the host fleet."`
}

// IsForHost reports whether the work is for a host, and not for this machine or the fleet.
func (r StartRequest) IsForHost() bool {
	return r.Host != "" && r.Host != LocalHost && r.Host != FleetHost
}

// Validate refuses a request that no settings could make right.
func (r StartRequest) Validate() error {
	switch {
	case len(r.Tasks) == 0:
		return Invalid("there is no task").WithFix(`Give one or more, as in: covey run "review auth" "review billing"`).At("tasks")
	case len(r.Tasks) > MaxTasks:
		return Invalid("there are %d tasks, and a batch holds %d", len(r.Tasks), MaxTasks).WithFix("Split them over several runs.").At("tasks")
	case r.Retries != nil && (*r.Retries < 0 || *r.Retries > MaxRetries):
		return Invalid("%d retries are not possible", *r.Retries).WithFix("Give a number from 0 to %d.", MaxRetries).At("retries")
	}
	for i, task := range r.Tasks {
		if err := validatePrompt(fmt.Sprintf("task %d", i+1), task); err != nil {
			return ErrorAt(fmt.Sprintf("tasks[%d]", i), err)
		}
	}
	return cmp.Or(r.validateFleet(), r.validateBestOf(), r.CheckRequest.Validate(), r.OnQuota.Validate(), validateTerms(r.Permissions, r.Limits), validateLease(r.Lease))
}

func validatePrompt(name, prompt string) error {
	switch {
	case strings.TrimSpace(prompt) == "":
		return Invalid("%s is empty", name).WithFix("Say what is to be done.")
	case len(prompt) > MaxPromptSize:
		return Invalid("%s has %d bytes, and the limit is %d", name, len(prompt), MaxPromptSize).
			WithFix("Put the long text in a file, and name the file instead.")
	}
	return nil
}

func validateTerms(policy Policy, limits Limits) error {
	if policy != "" && !slices.Contains(Policies, policy) {
		return Invalid("%q is not a permission policy", policy).WithFix("Choose ask, edits, allow or deny.").At("permissions")
	}
	return limits.Validate()
}

// SendRequest continues a conversation. Limits and permissions are only for a worker,
// and replace its own; a limit covers the worker's whole life.
type SendRequest struct {
	Message     string `json:"message"`
	Env         Env    `json:"env" required:"false" doc:"The environment of a worker that has to be started again. It is never stored."`
	Permissions Policy `json:"permissions,omitempty"`
	Limits      Limits `json:"limits,omitzero" required:"false"`
}

// ValidateForWatched refuses a request that no watched run could take.
func (r SendRequest) ValidateForWatched() error {
	switch {
	case r.Permissions != "" || r.Limits != Limits{}:
		return Invalid("limits and permissions are for covey's workers").WithFix(`Leave them out; "covey guard" limits a watched session.`)
	case len(r.Message) > MaxSteeringSize:
		return Invalid("the message has %d bytes, and the limit for a watched session is %d", len(r.Message), MaxSteeringSize).
			WithFix("Put the long text in a file, and name the file instead.")
	}
	return r.Validate()
}

// Validate refuses a request that no worker could take.
func (r SendRequest) Validate() error {
	if err := validatePrompt("the message", r.Message); err != nil {
		return ErrorAt("message", err)
	}
	return validateTerms(r.Permissions, r.Limits)
}

// RunQuery selects runs. Its zero value selects the live trees. Under a filter,
// a run whose parent does not pass stands as a tree of its own.
type RunQuery struct {
	All         bool     `query:"all" doc:"Include the trees that have ended."`
	Harness     string   `query:"harness"`
	Host        string   `query:"host" doc:"A host's name, fleet, or local for this machine."`
	Agent       string   `query:"agent" doc:"An agent's name, or - for runs that have none."`
	Project     string   `query:"project" doc:"A project's absolute path, or the name of its folder."`
	Status      []Status `query:"status" enum:"pending,running,blocked,idle,completed,failed,cancelled"`
	Title       string   `query:"title" doc:"Text in the title, in any case."`
	Text        string   `query:"q" doc:"Text in the title, or at least four characters of the start of the run's id or session id."`
	Role        []Role   `query:"role" enum:"session,task,team-lead,team-worker,batch,workflow"`
	Origin      Origin   `query:"origin" enum:"worker,session,subagent" doc:"Only covey's workers, the harnesses' own sessions, or their own subagents."`
	Parent      string   `query:"parent" doc:"Only the children of this run, live or not."`
	Worktrees   bool     `query:"worktrees" doc:"Only runs whose worktree has not been removed, and their ancestors."`
	Descendants bool     `query:"descendants" doc:"Under a filter, add all the descendants of the runs that pass."`
	Brief       bool     `query:"brief" doc:"Leave each result empty."`
	Limit       int      `query:"limit" minimum:"0" doc:"The most trees to return; 0 returns all."`
	Offset      int      `query:"offset" minimum:"0" doc:"The number of trees to skip."`
	Sort        RunOrder `query:"sort" enum:"start,duration,cost" doc:"Put the latest, the longest or the dearest trees first. By default the live ones are, and then those that ended last."`
	// Since and Until, unless they are zero, keep the runs that were live at some time between them.
	Since, Until time.Time
}

// RunOrder is what trees are sorted by.
type RunOrder string

// The orders.
const (
	OrderByStart    RunOrder = "start"
	OrderByDuration RunOrder = "duration"
	OrderByCost     RunOrder = "cost"
)
