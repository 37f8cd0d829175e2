package model

// StatusUnknown is the status of a verdict, never of a run, for which there is no evidence that covey understands.
const StatusUnknown Status = "unknown"

// Verdict is the status of one tmux pane, or of a saved screen.
type Verdict struct {
	Pane      string     `json:"pane"`
	Target    string     `json:"target"`
	Harness   string     `json:"harness"`
	SessionID string     `json:"session_id"`
	Status    Status     `json:"status"`
	Blocked   bool       `json:"blocked"`
	Reason    string     `json:"reason"`
	Evidence  string     `json:"evidence"`
	Actions   []Choice   `json:"actions"`
	Subagents []Subagent `json:"subagents,omitempty"`
}

// Subagent is a headless agent among the descendants of a pane's agent.
type Subagent struct {
	PID       int    `json:"pid"`
	SessionID string `json:"session_id"`
}

// Pane is a tmux pane.
type Pane struct {
	Socket string `json:"socket" doc:"Of its tmux server."`
	ID     string `json:"id" doc:"Such as %3."`
	Target string `json:"target" doc:"session:window.pane, for people: it changes."`
}
