package codex

import (
	"cmp"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"covey/internal/harness"
	"covey/internal/harness/jsonl"
	"covey/internal/model"
)

// rollout folds the file of one thread. Its exported fields outlive a read.
type rollout struct {
	ID      string    `json:"id,omitempty"`
	Parent  string    `json:"parent,omitempty"`
	Root    string    `json:"root,omitempty"`
	Model   string    `json:"model,omitempty"`
	Cwd     string    `json:"cwd,omitempty"`
	Titled  bool      `json:"titled,omitempty"`
	Created time.Time `json:"created,omitzero"`
	Updated time.Time `json:"updated,omitzero"`

	Origin origin `json:"origin,omitzero"`
	Meter  meter  `json:"meter,omitzero"`
	Trace  trace  `json:"trace,omitzero"`

	path   string
	news   news
	onText func(stepID string, input, output prose)
}

// news is what a rollout has gathered since it was last flushed.
type news struct {
	harness.Session
	any     bool
	links   []harness.Link
	version string
}

// record is one line of a rollout.
type record struct {
	kind    string
	payload object
	// bare marks the oldest form, in which a payload has no envelope.
	bare    bool
	line    int
	ordinal int64
	time    time.Time
}

func parseRecord(line []byte, number int) (record, bool) {
	envelope, ok := parse(line)
	if !ok {
		return record{}, false
	}
	rec := record{kind: envelope.word("type"), line: number, ordinal: envelope.number("ordinal"), time: envelope.time("timestamp")}
	switch payload := envelope.get("payload"); {
	case payload != nil:
		rec.payload = payload.object()
	case rec.kind == "" && envelope.word("id") != "" && !rec.time.IsZero():
		rec.kind, rec.payload, rec.bare = "session_meta", envelope, true
	case rec.kind == "message" || strings.Contains(rec.kind, "_call"):
		rec.kind, rec.payload, rec.bare = "response_item", envelope, true
	}
	return rec, true
}

// stepID returns the id of the step that a record is, given the id of its item if it has one.
func (rec record) stepID(itemID string) string { return cmp.Or(itemID, "line-"+strconv.Itoa(rec.line)) }

// Add implements jsonl.Fold.
func (r *rollout) Add(line []byte, number int) error {
	rec, ok := parseRecord(line, number)
	if !ok {
		return jsonl.ErrDamaged
	}
	switch rec.kind {
	case "session_meta", "turn_context", "token_usage_record", "event_msg", "response_item", "compacted":
	default:
		return nil
	}
	r.news.any = true
	if r.ID == "" {
		r.begin(rec)
	}
	rec.time = cmp.Or(rec.time, r.Updated)
	r.Origin.observe(rec, r.ID, r.Updated)
	r.Created = cmp.Or(r.Created, rec.time)
	if rec.time.After(r.Updated) {
		r.Updated = rec.time
	}

	switch {
	case rec.kind == "turn_context":
		r.Model, r.Cwd = cmp.Or(rec.payload.word("model"), r.Model), cmp.Or(r.Cwd, rec.payload.word("cwd"))
	case rec.kind == "token_usage_record":
		r.addUsageRecord(rec)
	case rec.kind == "event_msg" && rec.payload.word("type") == "token_count":
		r.addTokenCount(rec)
	case r.Origin.isReplay():
	case rec.kind == "event_msg":
		r.addEvent(rec)
	case rec.kind == "response_item":
		r.addResponseItem(rec)
	case rec.kind == "compacted":
		r.note(rec.stepID(""), rec.time, "Compacted the conversation", rec.payload.get("message").prose())
	}
	return nil
}

// begin learns the thread from its first record or, if its header is lost, from the file's name.
func (r *rollout) begin(rec record) {
	name, isID := threadInName(r.path)
	meta, id := rec.payload, rec.payload.word("id")
	// Below a damaged header may stand that of the thread from which this one was forked.
	if rec.kind != "session_meta" || id == "" || isID && id != name && rec.line > 1 {
		meta, id = nil, name
	}
	r.ID, r.Cwd, r.news.version = id, meta.word("cwd"), meta.word("cli_version")
	r.Created = cmp.Or(meta.time("timestamp"), rec.time)
	r.Updated = r.Created
	r.Origin = originOf(meta)
	r.Trace.Turn = model.Turn{State: model.TurnDone, Time: r.Created}

	source := meta.object("source")
	spawn := source.object("subagent").object("thread_spawn")
	either := func(name string) string { return cmp.Or(meta.word(name), spawn.word(name)) }
	r.news.Agent = cmp.Or(either("agent_role"), either("agent_type"), source.word("subagent"), source.object("subagent").word("other"))
	if parent := either("parent_thread_id"); parent != "" && parent != id {
		r.Parent, r.news.Agent, r.Trace.Turn.State = parent, cmp.Or(r.news.Agent, "default"), model.TurnWorking
		if root := meta.word("session_id"); root != id {
			r.Root = root
		}
		r.news.Title = harness.Label(either("agent_nickname"))
		if task := either("agent_path"); task != "" {
			r.news.Title, r.Titled = harness.Label(path.Base(task)), true
		}
	}
}

// threadInName returns the id in rollout-<time>-<id>.jsonl, or else false and the name.
func threadInName(file string) (string, bool) {
	const idLength = 36
	name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(file), ".zst"), ".jsonl")
	if id := name[max(0, len(name)-idLength):]; uuid.Validate(id) == nil {
		return id, true
	}
	return cmp.Or(name, file), false
}

// Flush implements jsonl.Fold.
func (r *rollout) Flush(chunk *harness.Chunk) {
	if !r.news.any {
		return
	}
	s := r.news.Session
	s.Ref, s.Parent, s.Root = ref(r.ID), ref(r.Parent), ref(r.Root)
	s.Model, s.Cwd, s.CreatedAt, s.UpdatedAt, s.Turn = r.Model, r.Cwd, r.Created, r.Updated, r.Trace.Turn
	chunk.Sessions, chunk.Links, chunk.Version = []harness.Session{s}, r.news.links, r.news.version
	r.news = news{}
}

func ref(thread string) harness.Ref { return harness.Ref{Key: thread, ID: thread} }
