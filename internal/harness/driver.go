package harness

import "covey/internal/model"

// Spec is all that a driver needs to run one worker.
type Spec struct {
	RunID  string     `json:"run_id"`
	Kind   model.Kind `json:"kind"`
	Title  string     `json:"title"`
	Prompt string     `json:"prompt"`
	// Resume is the id of the session to continue. Empty starts a new one.
	Resume string `json:"resume,omitempty"`

	// Model is empty for the harness's default.
	Model string `json:"model,omitempty"`
	// Instructions are added to the harness's system prompt.
	Instructions string      `json:"instructions,omitempty"`
	Tools        model.Tools `json:"tools"`

	// CoveyTools names those of covey's own tools that the worker is offered, without asking, and Covey is covey's executable.
	CoveyTools []string `json:"covey_tools,omitempty"`
	Covey      string   `json:"covey,omitempty"`
	// Parent is set for the kind subagent.
	Parent *Parent `json:"parent,omitempty"`

	// Program is the absolute path of the harness's executable.
	Program string `json:"program"`
	Dir     string `json:"dir"`
	// Origin is set in a worktree that covey has made: the user's own folder that Dir stands for.
	Origin string `json:"origin,omitempty"`
	// Env is the worker's whole environment, with PWD and COVEY_RUN set.
	Env model.Env `json:"env"`
}

// Parent is the session that a subagent is a child of.
type Parent struct {
	Harness   string `json:"harness"`
	SessionID string `json:"session_id"`
	Dir       string `json:"dir"`
	// Digest, unless empty, tells a new session of its parent's conversation.
	Digest string `json:"digest,omitempty"`
	// Full asks for the whole conversation, without copying what it cost. The parent is then of the same harness.
	Full bool `json:"full,omitempty"`
}

// Command is an instruction to a running worker. One field is set.
type Command struct {
	// Message joins the conversation.
	Message string `json:"message,omitempty"`
	Reply   *Reply `json:"reply,omitempty"`
	// Suspend lets the model call under way and its tools finish, and then ends the worker before its next call.
	// No message follows it. Asks are still raised and answered.
	Suspend bool `json:"suspend,omitempty"`
}

// Suspension is what Run returns for a worker that a Suspend has ended in mid-turn. Its session can be resumed, and has every finished call and tool.
type Suspension struct {
	// Unread are the prompt and the messages, of those that Run has taken, that no model call has seen.
	Unread []string `json:"unread,omitempty"`
}

func (*Suspension) Error() string { return "suspended" }

// Reply answers the ask that has this id. A driver ignores one that is stale.
type Reply struct {
	AskID  string       `json:"ask_id"`
	Answer model.Answer `json:"answer"`
	// IsPersonal says that a refusal's message is in a person's own words, and no stock phrase.
	IsPersonal bool `json:"is_personal,omitempty"`
}

// Event is a report from a worker. One field is set.
type Event struct {
	// Reserved is the id of a session that is about to be made, emitted before
	// anything of it is on disk. It may come before Started.
	Reserved string `json:"reserved,omitempty"`
	// Started comes before all else, once the harness is up, and starts the worker's clock.
	Started *Started `json:"started,omitempty"`
	// Call is emitted as partial as soon as a model call begins, and again
	// whenever more of its usage is known. If the harness names a call only at
	// its end, it is emitted then, or as partial once it has been cut short.
	Call *model.Call `json:"call,omitempty"`
	// Bill covers the model's calls since its last bill. A harness's guess at a price makes none.
	Bill *model.Bill `json:"bill,omitempty"`
	// Context is laid over what was reported before.
	Context *model.ContextFill `json:"context,omitempty"`
	// Quota is what the harness has just learnt of its subscription.
	Quota []model.QuotaReading `json:"quota,omitempty"`
	// Step is a new step, or more of a known one.
	Step *model.Step `json:"step,omitempty"`
	// Activity is what the worker is doing now, such as "Edit parser.go".
	Activity string `json:"activity,omitempty"`
	// Result is the latest reply, whole or partial. It replaces the one before.
	Result string `json:"result,omitempty"`
	// Ask waits for a Reply. The driver sets ID (in its own terms), Kind,
	// Tool, Summary, Detail, Input and Questions. Policy is the caller's business.
	Ask *model.Ask `json:"ask,omitempty"`
	// Withdrawn is the id of an ask that no longer waits.
	Withdrawn string `json:"withdrawn,omitempty"`
}

// Started names the session that a worker runs in.
type Started struct {
	SessionID string `json:"session_id"`
}
