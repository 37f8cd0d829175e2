package model

import (
	"cmp"
	"time"
)

// ContextFill is how full a conversation's context window is.
type ContextFill struct {
	Used        int64     `json:"used" doc:"The tokens in the context at its latest model call. Zero if that is not known, as just after a compaction."`
	Size        int64     `json:"size,omitempty" doc:"The size of the window. Absent if that is not known."`
	CompactedAt time.Time `json:"compacted_at,omitzero" doc:"When the conversation was last compacted."`
}

// Then lays a later report over c. What that leaves out stays, but no fill outlasts a compaction.
func (c ContextFill) Then(later ContextFill) ContextFill {
	if later.CompactedAt.After(c.CompactedAt) {
		c.Used, c.CompactedAt = 0, later.CompactedAt.UTC()
	}
	c.Used, c.Size = cmp.Or(later.Used, c.Used), cmp.Or(later.Size, c.Size)
	return c
}

// OrListed gives a fill the size that a table lists for its model, unless it has another, or shows that to be too small.
func (c ContextFill) OrListed(size int64) ContextFill {
	if c.Size == 0 || c.Size == size {
		c.Size = size
		if c.Used > size {
			c.Size = 0
		}
	}
	return c
}
