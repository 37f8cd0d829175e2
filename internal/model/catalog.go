package model

// Catalog is an AgentList with all that it takes to show and to edit the agents.
type Catalog struct {
	Agents      []CatalogAgent  `json:"agents"`
	Observed    []ObservedAgent `json:"observed"`
	Harnesses   []HarnessKinds  `json:"harnesses"`
	Limits      Limits          `json:"limits" doc:"What holds for an agent that sets none."`
	Permissions Policy          `json:"permissions" doc:"What holds for an agent that sets none."`
	Warnings    []string        `json:"warnings"`
}

// CatalogAgent is an agent, where its edits go, and how its workers have done.
type CatalogAgent struct {
	Agent
	Definition
	Stats AgentStats `json:"stats"`
}

// Definition is an agent's place in a covey.json.
type Definition struct {
	File      string `json:"file" doc:"The covey.json that an edit would write."`
	Version   string `json:"version" doc:"The hash of that file, which an edit must quote."`
	Editable  bool   `json:"editable" doc:"Whether that file can be written."`
	Removable bool   `json:"removable" doc:"Whether that file has an entry for the agent."`
	Overrides bool   `json:"overrides" doc:"Whether the agent exists without that entry. If so, it cannot be renamed, and deleting resets it."`
}

// ObservedAgent is a harness's own sessions, or one type of its own subagents. It has no settings.
type ObservedAgent struct {
	Harness string     `json:"harness"`
	Origin  Origin     `json:"origin" enum:"session,subagent"`
	Agent   string     `json:"agent" doc:"The subagents' type, or - for those without one. Empty for sessions. With harness and origin, it selects the runs."`
	Stats   AgentStats `json:"stats"`
}

// NoAgent stands for the lack of an agent, where an empty name would mean any.
const NoAgent = "-"

// Origin says who started a run.
type Origin string

// The origins. A batch or a workflow has none.
const (
	OriginWorker   Origin = "worker"   // covey
	OriginSession  Origin = "session"  // a person, in a harness
	OriginSubagent Origin = "subagent" // a harness
)

// AgentStats sums an agent's runs.
type AgentStats struct {
	Status    Status `json:"status,omitempty" enum:"blocked,running,pending,idle" doc:"That of its most urgent live run, if it has one."`
	Runs      int    `json:"runs"`
	Completed int    `json:"completed"`
	Failed    int    `json:"failed"`
	Usage     Usage  `json:"usage"`
	TreeUsage Usage  `json:"tree_usage" doc:"The sum of its runs' tree_usage."`
}

// HarnessKinds names a harness and the kinds of worker that it runs.
type HarnessKinds struct {
	Name  string `json:"name"`
	Kinds []Kind `json:"kinds" doc:"The first is the default. Empty for a harness that covey only watches."`
}

// AgentEdit changes an agent.
type AgentEdit struct {
	Version string         `json:"version" doc:"The agent's version, as it was read."`
	Name    string         `json:"name,omitempty" doc:"A new name."`
	Changes map[string]any `json:"changes,omitempty" doc:"An agent's keys as in covey.json. Objects are merged, and null removes a key."`
	Clear   []string       `json:"clear,omitempty" doc:"Keys to leave unset, such as prompt or limits.timeout, even if the agent would inherit a value."`
}

// AgentReference is a place in a covey.json that names an agent.
type AgentReference struct {
	File     string `json:"file"`
	Line     int    `json:"line,omitempty" doc:"Missing, as is the key, for a file that does not load."`
	Key      string `json:"key,omitempty"`
	Obstacle string `json:"obstacle,omitempty" doc:"Why a rename cannot change it."`
}

// Leftovers are what the renaming or the deletion of an agent has left to do.
type Leftovers struct {
	LeftBehind []AgentReference `json:"left_behind,omitempty" doc:"The places that still have the name which is gone."`
}

// EditedAgent is an agent after an edit.
type EditedAgent struct {
	CatalogAgent
	Leftovers
}

// NewAgent defines an agent in the user's settings.
type NewAgent struct {
	Name    string         `json:"name"`
	Changes map[string]any `json:"changes,omitempty" doc:"An agent's keys as in covey.json."`
}

// Project is a folder in which agents have worked.
type Project struct {
	Path    string `json:"path"`
	Name    string `json:"name" doc:"That of its folder, with as many of those above it as tell it from the others."`
	Current bool   `json:"current" doc:"Whether the caller stands in it."`
	Gone    bool   `json:"gone,omitempty" doc:"Whether its folder no longer exists."`
	Host    string `json:"host,omitempty" doc:"Set if only other machines' runs have had it. It then counts as gone."`
}
