package model

// Limits on the size of requests.
const (
	MaxTasks      = 10_000
	MaxPromptSize = 1 << 20 // bytes of one task or message
	MaxRetries    = 10
)

// StartRequest asks for a batch with one worker per task. What it leaves out
// comes from the agent, and then from the settings.
type StartRequest struct {
	Tasks       []string `json:"tasks"`
	Dir         string   `json:"dir" doc:"The absolute path of the workers' working directory."`
	Env         Env      `json:"env" doc:"The workers' environment, as NAME=value. It is never stored."`
	Agent       string   `json:"agent,omitempty"`
	Harness     string   `json:"harness,omitempty"`
	Kind        Kind     `json:"kind,omitempty"`
	Model       string   `json:"model,omitempty"`
	Permissions Policy   `json:"permissions,omitempty"`
	Retries     *int     `json:"retries,omitempty"`
	Limits      Limits   `json:"limits,omitzero" required:"false"`
}

// SendRequest continues a worker's conversation. Limits and permissions that
// it sets replace the worker's; a limit covers the worker's whole life.
type SendRequest struct {
	Message     string `json:"message"`
	Env         Env    `json:"env" doc:"The environment of a worker that has to be started again. It is never stored."`
	Permissions Policy `json:"permissions,omitempty"`
	Limits      Limits `json:"limits,omitzero" required:"false"`
}

// RunQuery selects runs. Its zero value selects the live trees.
type RunQuery struct {
	All    bool `query:"all" doc:"Include the trees that have ended."`
	Limit  int  `query:"limit" minimum:"0" doc:"The most trees to return; 0 returns all."`
	Offset int  `query:"offset" minimum:"0" doc:"The number of trees to skip."`
}

// Grouping is what a usage report has one row for.
type Grouping string

// The groupings.
const (
	ByDay     Grouping = "day"
	ByProject Grouping = "project"
	ByModel   Grouping = "model"
	ByHarness Grouping = "harness"
	ByAgent   Grouping = "agent"
	ByRun     Grouping = "run"
)

// Groupings lists every grouping.
var Groupings = []Grouping{ByDay, ByProject, ByModel, ByHarness, ByAgent, ByRun}

// PlaceHeader is the request header in which a client says where it stands,
// as a URL query: PWD, COVEY_RUN, and the variables that locate settings and
// harness folders.
const PlaceHeader = "Covey-Place"
