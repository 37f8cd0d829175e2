package model

import "time"

// WebhookStatus says how posting to the user's webhook has gone since the daemon started. It never holds the webhook's URL.
type WebhookStatus struct {
	Posts       int             `json:"posts" doc:"The notifications that it has taken."`
	Origin      string          `json:"origin,omitempty" doc:"Where their links lead. Absent while the web UI is not served."`
	LastFailure *WebhookFailure `json:"last_failure,omitempty"`
}

// WebhookFailure is a time that a notification was lost.
type WebhookFailure struct {
	Time      time.Time `json:"time"`
	Cause     string    `json:"cause"`
	Recovered bool      `json:"mended" doc:"Whether it has taken one since."`
}
