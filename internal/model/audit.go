package model

import "time"

// Action is what an audit entry records.
type Action string

// The audited actions.
const (
	ActionStart    Action = "start"
	ActionStop     Action = "stop"
	ActionLimit    Action = "limit"
	ActionWarn     Action = "warn"
	ActionAnswer   Action = "answer"
	ActionSend     Action = "send"
	ActionCancel   Action = "cancel"
	ActionRemove   Action = "remove"
	ActionLand     Action = "land"
	ActionTrust    Action = "trust"
	ActionSettings Action = "settings"
)

// AuditEntry is one line of the audit log.
type AuditEntry struct {
	ID     int64     `json:"id" doc:"Its place in the log."`
	Time   time.Time `json:"time"`
	Action Action    `json:"action"`
	RunID  string    `json:"run_id"`
	Title  string    `json:"title,omitempty" doc:"The run's title, while that is on record."`
	Detail string    `json:"detail"`
}
