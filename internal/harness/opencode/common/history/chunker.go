package history

import (
	"context"
	"encoding/json"
	"slices"

	"golang.org/x/mod/semver"

	"covey/internal/harness"
	"covey/internal/model"
)

const (
	// chunkWeight is the number of messages, calls and steps at which a chunk is full.
	chunkWeight = 2000
	// batchSize is the number of messages that are loaded together.
	batchSize = 128
)

// Chunker gathers what is new in a source, and emits it with the position that it leads to.
type Chunker struct {
	emit     func(harness.Chunk) error
	position any
	chunk    harness.Chunk
	weight   int
}

// NewChunker takes a pointer to the reader's position, which the reader keeps up with what it adds.
func NewChunker(position any, emit func(harness.Chunk) error) *Chunker {
	return &Chunker{emit: emit, position: position}
}

// Flush emits what has been gathered.
func (c *Chunker) Flush() error {
	position, err := json.Marshal(c.position)
	if err != nil {
		return err
	}
	chunk := c.chunk
	chunk.Position = position
	c.chunk, c.weight = harness.Chunk{}, 0
	return c.emit(chunk)
}

// Skip reports an entry that belongs to no message.
func (c *Chunker) Skip(skip harness.Skip) { c.chunk.Skips = append(c.chunk.Skips, skip) }

// Add reports a session as it stands, and those of its messages that have changed. It calls
// added after each of them, before any chunk that holds it. version is the release that began the session.
func (c *Chunker) Add(ctx context.Context, from Conversation, version string, changed []string, added func(Entry)) error {
	summary, err := from.Summary(ctx, changed)
	if err != nil {
		return err
	}
	session := summary
	for ids := range slices.Chunk(changed, batchSize) {
		entries, err := from.Entries(ctx, ids)
		if err != nil {
			return err
		}
		for i, e := range entries {
			if c.weight >= chunkWeight {
				c.addSession(session)
				if err := c.Flush(); err != nil {
					return err
				}
				session = summary
			}
			if session.Steps == nil {
				left := len(entries) - i
				session.Calls, session.Steps = make([]model.Call, 0, left), make([]model.Step, 0, 2*left)
			}
			c.addEntry(&session, e)
			c.noteVersion(version)
			added(e)
		}
	}
	// The total is read last, so that it covers the calls.
	if session.Key != "" {
		session.Total, err = from.Total(ctx)
	}
	c.addSession(session)
	return err
}

// noteVersion keeps the latest release, since an upgraded database has sessions of several.
func (c *Chunker) noteVersion(version string) {
	if known := c.chunk.Version; version != known && (known == "" || semver.Compare("v"+version, "v"+known) > 0) {
		c.chunk.Version = version
	}
}

func (c *Chunker) addSession(s harness.Session) {
	if s.Key != "" {
		c.chunk.Sessions = append(c.chunk.Sessions, s)
		c.weight++
	}
}

func (c *Chunker) addEntry(s *harness.Session, e Entry) {
	s.Calls, s.Steps = append(s.Calls, e.Calls...), append(s.Steps, e.Steps...)
	if e.CompactedAt.After(s.Context.CompactedAt) {
		s.Context.CompactedAt = e.CompactedAt
	}
	c.chunk.Links = append(c.chunk.Links, e.Links...)
	c.chunk.Skips = append(c.chunk.Skips, e.Skips...)
	if e.CountedKey != "" {
		c.chunk.CountedKeys = append(c.chunk.CountedKeys, e.CountedKey)
	}
	c.weight += 1 + len(e.Calls) + len(e.Steps)
}
