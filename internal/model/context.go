package model

import "time"

// ContextFill is how full a conversation's context window is.
type ContextFill struct {
	Used        int64     `json:"used" doc:"The tokens in the context at its latest model call."`
	Size        int64     `json:"size,omitempty" doc:"The size of the window. Absent if that is not known."`
	CompactedAt time.Time `json:"compacted_at,omitzero" doc:"When the conversation was last compacted."`
}
