package model

import "time"

// AskKind is what an ask wants from a person.
type AskKind string

// The ask kinds.
const (
	AskPermission AskKind = "permission"
	AskQuestion   AskKind = "question"
	AskPlan       AskKind = "plan"
)

// AskState is how far an ask has come.
type AskState string

// The ask states.
const (
	AskOpen      AskState = "open"
	AskAnswered  AskState = "answered"
	AskWithdrawn AskState = "withdrawn" // the run stopped waiting
)

// Ask is a request for a person.
type Ask struct {
	ID        string     `json:"id"`
	RunID     string     `json:"run_id"`
	Kind      AskKind    `json:"kind"`
	State     AskState   `json:"state"`
	Tool      string     `json:"tool,omitempty"`
	Summary   string     `json:"summary" doc:"The command or question, on one line."`
	Detail    string     `json:"detail,omitempty" doc:"The whole command, diff or plan."`
	Questions []Question `json:"questions,omitempty"`
	CreatedAt time.Time  `json:"created_at"`
}

// Question is one question of an ask.
type Question struct {
	Text    string   `json:"text"`
	Options []Option `json:"options,omitempty"`
}

// Option is an answer that a question suggests.
type Option struct {
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}

// Answer settles an ask.
type Answer struct {
	// Allow approves this one call, or says that Replies answer the questions.
	Allow   bool     `json:"allow"`
	Message string   `json:"message,omitempty" doc:"What to tell the model along with a refusal."`
	Replies []string `json:"replies,omitempty" doc:"For each question, an option's label or free text."`
}
