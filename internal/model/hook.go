package model

// HookEvent is what a harness's hook says.
type HookEvent struct {
	Name      string `json:"name" doc:"The harness's own name for the event."`
	SessionID string `json:"session_id"`
	// Child is the key of the subagent that the event is about, and ChildID its own id.
	Child   string `json:"child,omitempty"`
	ChildID string `json:"child_id,omitempty"`
	// Agent is the type of the subagent.
	Agent string `json:"agent,omitempty"`
	Cwd   string `json:"cwd,omitempty"`
	PID   int    `json:"pid,omitempty" doc:"Of the session's process."`
	Pane  Pane   `json:"pane,omitzero" required:"false"`
	// Sign is about the subagent, if there is one. Its time is when the hook ran.
	Sign Sign `json:"sign"`
	// Ended says that the session, or the subagent, is over.
	Ended bool `json:"ended,omitempty"`
	// Ask has Kind, Tool, Summary, Detail, Input and Questions.
	Ask *Ask `json:"ask,omitempty"`
	// BeforeAsk says that the event precedes an ask, so it closes none, however late it arrives.
	// Its Ask, if it has one, is a call that may yet be asked about. The hook can refuse that, but not allow it.
	BeforeAsk bool `json:"before_ask,omitempty"`
	// Waits says that the hook waits for the answer to Ask.
	Waits bool `json:"waits,omitempty"`
	// Team is set by events about a teammate or a task.
	Team *TeamEvent `json:"team,omitempty"`
}

// TeamEvent is the part of a hook event that is about a team.
type TeamEvent struct {
	Team        string `json:"team,omitempty"`
	Member      string `json:"member,omitempty"`
	TaskID      string `json:"task_id,omitempty"`
	Subject     string `json:"subject,omitempty"`
	Description string `json:"description,omitempty"`
	// Done says that the task was completed, and not created.
	Done bool `json:"done,omitempty"`
}

// HookReply is the daemon's word to a hook. An empty one lets it end in silence.
type HookReply struct {
	Answer    *Answer   `json:"answer,omitempty" doc:"Absent unless a rule or a person answered the hook's ask through covey."`
	Waits     bool      `json:"waits,omitempty" doc:"Whether another reply follows, once the ask is answered or gone."`
	Clearance Clearance `json:"clearance,omitzero" required:"false" doc:"The gate's, unless it is to go on. Another reply follows a hold."`
}

// SpooledHook is an event that has had to wait for a daemon. Its hook is long gone.
type SpooledHook struct {
	Harness string    `json:"harness"`
	Event   HookEvent `json:"event"`
}
