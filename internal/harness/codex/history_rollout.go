package codex

import (
	"cmp"
	"path"
	"strconv"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonl"
	"covey/internal/harness/format/jsonvalue"
	"covey/internal/model"
)

// rollout implements jsonl.Parser for the file of one thread. Its exported fields are kept in the position.
type rollout struct {
	ID      string    `json:"id,omitempty"`
	Parent  string    `json:"parent,omitempty"`
	Root    string    `json:"root,omitempty"`
	Model   string    `json:"model,omitempty"`
	Cwd     string    `json:"cwd,omitempty"`
	Created time.Time `json:"created,omitzero"`
	Updated time.Time `json:"updated,omitzero"`

	// Title is reported with every chunk, as the store takes it only from the latest. Titled says that no prompt replaces it.
	Title      string `json:"title,omitempty"`
	Titled     bool   `json:"titled,omitempty"`
	Repository string `json:"repository,omitempty"`
	// Segment is the id of a file that continues its thread after a revert.
	Segment string `json:"segment,omitempty"`
	// Fast says that the thread's calls are now in the priority tier.
	Fast bool `json:"fast,omitempty"`

	Origin origin    `json:"origin,omitzero"`
	Meter  meter     `json:"meter,omitzero"`
	State  turnState `json:"trace,omitzero"`

	path   string
	delta  delta
	onText func(stepID string, input, output jsonvalue.LazyText)
}

// delta is what a rollout has gathered since it was last flushed.
type delta struct {
	session harness.Session
	changed bool
	links   []harness.Link
	version string
	limits  []limitsRecord
}

// record is one line of a rollout.
type record struct {
	kind    string
	payload jsonvalue.Object
	// bare marks the oldest form, in which a payload has no envelope.
	bare    bool
	line    int
	segment string
	ordinal int64
	time    time.Time
}

func parseRecord(line []byte, number int) (record, bool) {
	envelope, ok := jsonvalue.Parse(line)
	if !ok {
		return record{}, false
	}
	rec := record{kind: envelope.Str("type"), line: number, ordinal: envelope.Number("ordinal"), time: envelope.Time("timestamp")}
	switch payload := envelope.Get("payload"); {
	case payload != nil:
		rec.payload = payload.Object()
	case rec.kind == "" && envelope.Str("id") != "" && !rec.time.IsZero():
		rec.kind, rec.payload, rec.bare = "session_meta", envelope, true
	case rec.kind == "message" || strings.Contains(rec.kind, "_call"):
		rec.kind, rec.payload, rec.bare = "response_item", envelope, true
	}
	return rec, true
}

// stepID returns the id of the step that a record is, given the id of its item if it has one.
func (rec record) stepID(itemID string) string {
	switch {
	case itemID != "":
		return itemID
	case rec.segment != "":
		return rec.segment + "-" + rec.lineID()
	}
	return rec.lineID()
}

func (rec record) lineID() string { return "line-" + strconv.Itoa(rec.line) }

// Add implements jsonl.Parser.
func (r *rollout) Add(line []byte, number int) error {
	rec, ok := parseRecord(line, number)
	if !ok {
		return jsonl.ErrDamaged
	}
	if err := r.checkReadable(rec, line); err != nil {
		return err
	}
	switch rec.kind {
	case "session_meta", "turn_context", "token_usage_record", "event_msg", "response_item", "compacted":
	default:
		return nil
	}
	r.delta.changed = true
	if r.ID == "" {
		r.begin(rec)
	}
	rec.time = cmp.Or(rec.time, r.Updated)
	rec.segment = r.Segment
	r.Origin.observe(rec, r.ID, r.Updated)
	r.Created = cmp.Or(r.Created, rec.time)
	if rec.time.After(r.Updated) {
		r.Updated = rec.time
	}

	switch {
	case rec.kind == "turn_context":
		r.Model = cmp.Or(rec.payload.Str("model"), r.Model)
		r.Cwd = cmp.Or(r.Cwd, rec.payload.Str("cwd"))
	case rec.kind == "token_usage_record":
		r.addUsageRecord(rec)
	case rec.kind == "event_msg" && rec.payload.Str("type") == "token_count":
		r.addTokenCount(rec)
	case r.Origin.isReplay():
	case rec.kind == "event_msg":
		r.addEvent(rec)
	case rec.kind == "response_item":
		r.addResponseItem(rec)
	case rec.kind == "compacted":
		r.addNote(rec.stepID(""), rec.time, "Compacted the conversation", rec.payload.Get("message").LazyText())
		r.noteContext(model.ContextFill{CompactedAt: rec.time})
	}
	return nil
}

// begin learns the thread from its first record or, if its header is lost, from the file's name.
func (r *rollout) begin(rec record) {
	name := parseName(r.path)
	meta, id := rec.payload, rec.payload.Str("id")
	// Below a damaged header may stand that of the thread from which this one was forked.
	if rec.kind != "session_meta" || id == "" || name.hasID && id != name.thread && rec.line > 1 {
		meta, id = nil, name.thread
	}
	r.ID, r.Segment = id, name.segment
	r.Cwd = meta.Str("cwd")
	r.delta.version = meta.Str("cli_version")
	r.Created = cmp.Or(meta.Time("timestamp"), rec.time)
	git := meta.Object("git")
	r.Repository = harness.RepositoryName(git.Str("repository_url"))
	if branch := git.Str("branch"); branch != "" {
		r.delta.session.Branches = []harness.Branch{{Name: branch, Time: r.Created}}
	}
	r.Updated = r.Created
	r.Origin = originOf(meta)
	r.State.Turn = model.Turn{State: model.TurnDone, Time: r.Created}

	source := meta.Object("source")
	spawn := source.Object("subagent").Object("thread_spawn")
	either := func(name string) string { return cmp.Or(meta.Str(name), spawn.Str(name)) }
	r.delta.session.Agent = cmp.Or(either("agent_role"), either("agent_type"), source.Str("subagent"), source.Object("subagent").Str("other"))
	if parent := either("parent_thread_id"); parent != "" && parent != id {
		r.Parent = parent
		r.delta.session.Agent = cmp.Or(r.delta.session.Agent, "default")
		if root := meta.Str("session_id"); root != id {
			r.Root = root
		}
		r.Title = harness.Label(either("agent_nickname"))
		if task := either("agent_path"); task != "" {
			r.Title, r.Titled = harness.Label(path.Base(task)), true
		}
	}
	if r.Segment != "" && !r.Titled {
		title := originalTitle(r.path, name.thread)
		r.Title, r.Titled = cmp.Or(title, r.Title), title != ""
	}
}

// Flush implements jsonl.Parser.
func (r *rollout) Flush(chunk *harness.Chunk) {
	if !r.delta.changed {
		return
	}
	s := r.delta.session
	s.Ref, s.Parent, s.Root = ref(r.ID), ref(r.Parent), ref(r.Root)
	s.Model, s.Cwd, s.CreatedAt, s.UpdatedAt, s.Turn = r.Model, r.Cwd, r.Created, r.Updated, r.State.Turn
	s.Title, s.Repository = r.Title, r.Repository
	chunk.Sessions, chunk.Links, chunk.Version = []harness.Session{s}, r.delta.links, r.delta.version
	for _, limits := range r.delta.limits {
		chunk.Quota = append(chunk.Quota, limits.readings()...)
	}
	r.delta = delta{}
}

func ref(thread string) harness.Ref { return harness.Ref{Key: thread, ID: thread} }
