package model

// Pace is how fast a run goes now, with its descendants.
type Pace struct {
	TokensPerMinute int64 `json:"tokens_per_minute" doc:"Input, cache write and output tokens of the last 60 seconds."`
	LiveSubagents   int   `json:"live_subagents" doc:"Subagents and workers that are running or blocked."`
}

// Add returns the pace of both together.
func (p Pace) Add(other Pace) Pace {
	return Pace{p.TokensPerMinute + other.TokensPerMinute, p.LiveSubagents + other.LiveSubagents}
}

// PaceReport is the pace of all that is live.
type PaceReport struct {
	Total Pace            `json:"total"`
	Runs  map[string]Pace `json:"runs" doc:"By id. A run that has ended, or stands still, is left out."`
}

// RecentRun is a run with what it has done lately.
type RecentRun struct {
	Run
	// Calls are the model calls that it made itself, and so not those that a fork inherits.
	Calls []Call
	// Tools are the tool calls that have returned, in order.
	Tools []Step
}
