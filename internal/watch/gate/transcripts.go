package gate

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/policy/guard"
	"covey/internal/store"
)

const (
	// flushTimeout is how long a harness may take to write a call to its transcript, and flushPoll the time between looks.
	flushTimeout = 2 * time.Second
	flushPoll    = 4 * time.Millisecond
	// lingering is how long a transcript is still read after its conversation's last checkpoint.
	lingering = 10 * time.Second
)

// transcript is how far the gate has read a conversation's source. It reads for itself, since a limit must not wait for the store.
type transcript struct {
	source   string
	position []byte
	tools    map[string]bool // the ids of the tool calls that it has
	// latest is a tool call of the conversation's latest reply, and earlier one of the reply before.
	latest, earlier string
	// isOverdue says that it was waited for in vain, and has not grown since.
	isOverdue bool
	// endedAt is when its conversation's turn ended, if it has.
	endedAt time.Time
}

func (t *transcript) lacks(step string) bool { return step != "" && !t.tools[step] && !t.isOverdue }

// catchUp reads a session's transcripts, as far as a ruling needs them. A harness writes them a little late, and
// waiting for that at every call would slow it down. So the latest replies are waited for only near a limit.
func (g *Gate) catchUp(ctx context.Context, s *session, arrival guard.Arrival, at model.Checkpoint) {
	g.mu.Lock()
	isMetered := s.tree.IsMetered()
	needsParent := at.Stage == model.StageSpawn && at.Child != "" && s.tree.Guard.MaxDepth > 1
	g.mu.Unlock()
	if at.Transcript == "" || !isMetered && !needsParent {
		return
	}

	s.reading.Lock()
	defer s.reading.Unlock()
	own := s.follow(arrival.Run, at)
	if !at.Stage.PrecedesCall() && !needsParent {
		return
	}
	g.followSubagents(s, at)
	deadline := time.Now().Add(flushTimeout)
	for {
		g.readTranscripts(ctx, s)
		behind := g.behind(s, own, needsParent)
		if behind == nil {
			break
		}
		if time.Now().After(deadline) {
			g.giveUpOn(s, behind)
			continue
		}
		s.reading.Unlock()
		time.Sleep(flushPoll)
		s.reading.Lock()
	}
	if at.Stage.PrecedesCall() {
		own.earlier = own.latest
	}
}

// follow returns the transcript of a conversation at a checkpoint.
func (s *session) follow(runID string, at model.Checkpoint) *transcript {
	t := s.transcripts[runID]
	if t == nil || t.source != at.Transcript {
		t = &transcript{source: at.Transcript, tools: map[string]bool{}}
		s.transcripts[runID] = t
	}
	t.endedAt = time.Time{}
	if at.LastStep != "" {
		t.latest = at.LastStep
	}
	if at.Stage.EndsTurn() {
		t.endedAt = time.Now()
	}
	return t
}

// followSubagents adds the transcripts that no checkpoint names.
func (g *Gate) followSubagents(s *session, at model.Checkpoint) {
	finder, ok := harness.Find[harness.SubagentFinder](g.config.Harnesses, s.harness)
	if !ok {
		return
	}
	for _, source := range finder.SubagentSources(at.SessionID, at.Transcript) {
		if s.transcripts[source] == nil {
			s.transcripts[source] = &transcript{source: source, tools: map[string]bool{}}
		}
	}
}

// behind returns a transcript that is worth waiting for, or nil.
func (g *Gate) behind(s *session, own *transcript, needsParent bool) *transcript {
	if needsParent && own.lacks(own.latest) {
		return own
	}
	g.mu.Lock()
	isOpen := s.tree.IsMetered() && s.tree.Guard.Does() != model.GuardWarn && s.tree.Breach(guard.Breach{}).Limit == ""
	isNear := s.tree.IsNear()
	g.mu.Unlock()
	if isOpen && own.lacks(own.earlier) {
		return own
	}
	for _, t := range s.transcripts {
		if isOpen && isNear && t.lacks(t.latest) {
			return t
		}
	}
	return nil
}

func (g *Gate) giveUpOn(s *session, t *transcript) {
	t.isOverdue = true
	g.mu.Lock()
	defer g.mu.Unlock()
	s.lacksTranscript = s.lacksTranscript || t.position == nil
}

// readTranscripts counts what is new in a session's transcripts. The caller holds s.reading.
func (g *Gate) readTranscripts(ctx context.Context, s *session) {
	historian, ok := harness.Find[harness.Historian](g.config.Harnesses, s.harness)
	if !ok {
		return
	}
	for runID, t := range s.transcripts {
		err := harness.Contain(func() error {
			return historian.Read(ctx, t.source, t.position, func(chunk harness.Chunk) error {
				t.take(chunk)
				g.takeChunk(s, chunk)
				return nil
			})
		})
		if !errors.Is(err, fs.ErrNotExist) { // it is yet to be written
			g.warn(ctx, err)
		}
		if !t.endedAt.IsZero() && time.Since(t.endedAt) > lingering && runID != s.id {
			delete(s.transcripts, runID)
		}
	}
}

func (t *transcript) take(chunk harness.Chunk) {
	if t.isOverdue {
		t.isOverdue, t.latest, t.earlier = false, "", ""
	}
	t.position = chunk.Position
	for _, conversation := range chunk.Sessions {
		for _, step := range conversation.Steps {
			if step.Kind == model.StepTool {
				t.tools[step.ID] = true
			}
		}
	}
}

func (g *Gate) takeChunk(s *session, chunk harness.Chunk) {
	g.mu.Lock()
	defer g.mu.Unlock()
	s.lacksTranscript = false
	for _, conversation := range chunk.Sessions {
		g.countLocked(s, conversation.Calls)
		if conversation.Parent.Key != "" {
			s.tree.Adopt(store.WatchedID(s.harness, conversation.Key), store.WatchedID(s.harness, conversation.Parent.Key))
		}
	}
}
