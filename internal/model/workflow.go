package model

import (
	"cmp"
	"regexp"
	"slices"
	"sync"

	"golang.org/x/text/unicode/norm"
)

// Workflow is a repeatable job of several steps.
type Workflow struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Source      string         `json:"source" doc:"The file that defines the workflow, or built-in."`
	MaxCarry    int            `json:"max_carry" doc:"The most bytes of a step's result that a prompt takes."`
	AllowAgents bool           `json:"allow_agents,omitempty" doc:"Whether an agent may start it, although it runs commands or lands work."`
	Steps       []WorkflowStep `json:"steps"`
}

// DefaultMaxCarry is a workflow's MaxCarry unless it sets one.
const DefaultMaxCarry = 32_000

// MaxItems bounds the list that a step fans out over.
const MaxItems = 100

// WorkflowStep is one step of a workflow: a worker, a worker for each item of a list, a command, the check or a landing.
type WorkflowStep struct {
	ID        string      `json:"id"`
	Agent     string      `json:"agent" doc:"Empty, as is the prompt, for a step that has no worker."`
	Prompt    string      `json:"prompt"`
	Needs     []string    `json:"needs" doc:"The steps that it waits for."`
	Items     []string    `json:"items,omitempty" doc:"The list that it fans out over."`
	ItemsFrom string      `json:"items_from,omitempty" doc:"The step whose result is that list."`
	Continues string      `json:"continues,omitempty" doc:"The step whose conversation it goes on with."`
	Worktree  bool        `json:"worktree,omitempty" doc:"Whether each of its workers has a worktree of its own."`
	Run       string      `json:"run,omitempty" doc:"The shell command that it runs."`
	Timeout   Duration    `json:"timeout,omitempty" doc:"The command's running time, in place of worktree.timeout."`
	Check     bool        `json:"check,omitempty" doc:"Whether it runs the workflow's check."`
	Land      string      `json:"land,omitempty" doc:"The step whose worktrees it lands."`
	Fix       bool        `json:"fix,omitempty" doc:"Whether a landing that is refused goes back to its worker."`
	OnFailure WayBack     `json:"on_failure,omitzero" required:"false"`
	Pause     PausePolicy `json:"pause"`
}

// WayBack leads from a step that has failed to an earlier one.
type WayBack struct {
	BackTo string `json:"back_to" doc:"The step from which the workflow runs again."`
	Times  int    `json:"times,omitempty" doc:"How often at most. A check that leaves it out has its own retries."`
}

// HasWorkers reports whether the step is done by agents, and not by covey itself.
func (s WorkflowStep) HasWorkers() bool { return s.Run == "" && !s.Check && s.Land == "" }

// FansOut reports whether the step has a worker for each item of a list.
func (s WorkflowStep) FansOut() bool { return len(s.Items) > 0 || s.ItemsFrom != "" }

// PausePolicy says when a workflow waits for a person after a step.
type PausePolicy string

// The pause policies.
const (
	PauseAlways  PausePolicy = "always"
	PauseOnError PausePolicy = "on_error"
	PauseNever   PausePolicy = "never"
)

// PausePolicies lists every pause policy.
var PausePolicies = []PausePolicy{PauseAlways, PauseOnError, PauseNever}

// The actions of a pause, as an Answer numbers them.
const (
	PauseContinue = iota + 1
	PauseRetry
	PauseSkip
	PauseStop
)

// PauseActions returns the actions of a pause.
func PauseActions() []Choice {
	return []Choice{
		{Label: "continue", Risk: RiskLow, Effect: EffectAllow},
		{Label: "retry", Risk: RiskLow, Effect: EffectOther},
		{Label: "skip", Risk: RiskLow, Effect: EffectOther},
		{Label: "stop", Risk: RiskLow, Effect: EffectDeny},
	}
}

// Index returns the place of the step that has an id, or -1.
func (w Workflow) Index(id string) int {
	return slices.IndexFunc(w.Steps, func(s WorkflowStep) bool { return s.ID == id })
}

// IsNeeded reports whether another step waits for the one that has an id.
func (w Workflow) IsNeeded(id string) bool {
	return slices.ContainsFunc(w.Steps, func(s WorkflowStep) bool { return slices.Contains(s.Needs, id) })
}

// HasCheck reports whether a step runs the check.
func (w Workflow) HasCheck() bool {
	return slices.ContainsFunc(w.Steps, func(s WorkflowStep) bool { return s.Check })
}

// ActsUnasked reports whether a step runs a command of the workflow's own, or lands work. No permission policy covers either.
func (w Workflow) ActsUnasked() bool {
	return slices.ContainsFunc(w.Steps, func(s WorkflowStep) bool { return s.Run != "" || s.Land != "" })
}

// IsForAgents reports whether an agent may start the workflow.
func (w Workflow) IsForAgents() bool { return w.AllowAgents || !w.ActsUnasked() }

// From returns the ids of a step and of all that wait for it, directly or through others.
func (w Workflow) From(id string) []string {
	ids := []string{id}
	for i := 0; i < len(ids); i++ {
		for _, step := range w.Steps {
			if slices.Contains(step.Needs, ids[i]) && !slices.Contains(ids, step.ID) {
				ids = append(ids, step.ID)
			}
		}
	}
	return ids
}

// The variables in which a step's command gets what a prompt gets from {task} and {carry}.
const (
	TaskVariable  = "COVEY_TASK"
	CarryVariable = "COVEY_CARRY"
)

// The placeholders that do not name a step.
const (
	PlaceholderTask  = "task"
	PlaceholderCarry = "carry"
	PlaceholderItem  = "item"
)

// placeholder is compiled at its first use: its classes are large, and most commands never need it.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	const word = `\pL[\pL\pM\pN_-]*`
	return regexp.MustCompile(`\{\{` + word + `\}\}|\{` + word + `\}`)
})

// IsStepID reports whether a word can name a step, in a placeholder too.
func IsStepID(word string) bool {
	isWord := placeholder().FindString("{"+word+"}") == "{"+word+"}" && word[0] != '{'
	return isWord && !slices.Contains([]string{PlaceholderTask, PlaceholderCarry, PlaceholderItem}, word)
}

// Expand replaces each {name} in a prompt, and turns {{name}} into {name}.
// Other braces stay, and what replaces a placeholder is not expanded again.
func Expand(prompt string, value func(name string) string) string {
	return placeholder().ReplaceAllStringFunc(prompt, func(match string) string {
		inner := match[1 : len(match)-1]
		if inner[0] == '{' {
			return inner
		}
		return value(norm.NFC.String(inner)) // as ids are
	})
}

// WorkflowList is what can be run in a directory.
type WorkflowList struct {
	Workflows []Workflow `json:"workflows"`
	Resumable []Run      `json:"resumable" doc:"The project's latest runs of workflows that failed or were cancelled."`
	Warnings  []string   `json:"warnings,omitempty"`
}

// WorkflowTerms hold for every step of a workflow's run, in place of what its agent or the step says.
type WorkflowTerms struct {
	Harness     string      `json:"harness,omitempty"`
	Model       string      `json:"model,omitempty"`
	Permissions Policy      `json:"permissions,omitempty"`
	OnQuota     QuotaPolicy `json:"on_quota,omitempty" enum:"fail,wait" doc:"Whether work waits for the reset of a quota that is used up."`
	Pause       PausePolicy `json:"pause,omitempty"`
	Limits      Limits      `json:"limits,omitzero" required:"false"`
	CheckRequest
}

// Or fills the terms that t does not set from fallback. A model belongs to its harness.
func (t WorkflowTerms) Or(fallback WorkflowTerms) WorkflowTerms {
	if t.Harness != "" && t.Harness != fallback.Harness {
		fallback.Model = ""
	}
	return WorkflowTerms{
		Harness:     cmp.Or(t.Harness, fallback.Harness),
		Model:       cmp.Or(t.Model, fallback.Model),
		Permissions: cmp.Or(t.Permissions, fallback.Permissions),
		OnQuota:     cmp.Or(t.OnQuota, fallback.OnQuota),
		Pause:       cmp.Or(t.Pause, fallback.Pause),
		Limits:      t.Limits.Or(fallback.Limits),
		CheckRequest: CheckRequest{
			Check:        cmp.Or(t.Check, fallback.Check),
			CheckRetries: cmp.Or(t.CheckRetries, fallback.CheckRetries),
			CheckTimeout: cmp.Or(t.CheckTimeout, fallback.CheckTimeout),
		},
	}
}

// Validate refuses terms that no settings could make right.
func (t WorkflowTerms) Validate() error {
	if t.Pause != "" && !slices.Contains(PausePolicies, t.Pause) {
		return Invalid("%q is not a time to pause", t.Pause).WithFix("Choose always, on_error or never.").At("pause")
	}
	return cmp.Or(validateTerms(t.Permissions, t.Limits), t.OnQuota.Validate(), t.CheckRequest.Validate())
}

// WorkflowRequest asks for a run of a workflow.
type WorkflowRequest struct {
	Name     string `json:"name"`
	Task     string `json:"task"`
	Dir      string `json:"dir" required:"false" doc:"The absolute path of the workers' working directory."`
	Env      Env    `json:"env" required:"false" doc:"The workers' environment, as NAME=value. It is never stored."`
	Worktree bool   `json:"worktree,omitempty" doc:"Have all steps work in one git worktree."`
	WorkflowTerms
}

// Validate refuses a request that no settings could make right.
func (r WorkflowRequest) Validate() error {
	return cmp.Or(ErrorAt("task", validatePrompt("the task", r.Task)), r.WorkflowTerms.Validate())
}
