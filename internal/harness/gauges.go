package harness

import (
	"time"

	"covey/internal/model"
)

// GaugeSource is a harness that tells its status line, or its hooks, what its transcripts lack. Its method is pure.
type GaugeSource interface {
	Harness

	// ParseGauges reads the input of a status line or a hook that ran at some time, and reports whether that has any.
	ParseGauges(payload []byte, at time.Time) (Gauges, bool)
}

// Gauges are how a session stands with its context and its subscription.
type Gauges struct {
	SessionID string `json:"session_id"`
	// Model is as people name it.
	Model   string               `json:"model"`
	Context model.ContextFill    `json:"context"`
	Quota   []model.QuotaReading `json:"quota"`

	// Revision is the same until the session's next model call: until then, it repeats what its last has told it.
	Revision string `json:"-"`
	// Transcript is the session's file, which was written at that call or since.
	Transcript string `json:"-"`
}
