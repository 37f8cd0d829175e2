package model

import "time"

// Alert is the latest warning about a watched session, or the latest limit that it has reached.
// The audit log has them all.
type Alert struct {
	Action Action    `json:"action" enum:"warn,limit"`
	Detail string    `json:"detail"`
	Time   time.Time `json:"time"`
}

// IsSet reports whether there is an alert.
func (a Alert) IsSet() bool { return a.Action != "" }
