package codex

import (
	"time"

	"covey/internal/harness/format/jsonvalue"

	"github.com/google/uuid"
)

// part says whose history a stretch of a rollout is. A fork, and a subagent that
// is given its parent's history, may begin with a replay that has new timestamps.
type part string

const (
	partOwn       part = ""
	partUnsure    part = "unsure"    // of a fork that does not show which
	partReplayed  part = "replayed"  // after the source's header, in a replay whose end is not marked
	partInherited part = "inherited" // the source's, for certain
)

// maxReplayGap is longer than any pause in the writing of a replay.
const maxReplayGap = time.Second

// origin follows where a rollout's replay begins and ends.
type origin struct {
	Part   part `json:"part,omitempty"`
	Forked bool `json:"forked,omitempty"`
	// Start is the ordinal of the thread's first own record, if its header gives that.
	Start int64 `json:"start,omitempty"`
	// InOwnPart says that the thread's own part has begun, which no replay follows.
	InOwnPart bool `json:"settled,omitempty"`
}

func originOf(meta jsonvalue.Object) origin {
	switch start := meta.Number("subagent_history_start_ordinal"); {
	case start > 0:
		return origin{Part: partInherited, Forked: true, Start: start}
	case meta.Str("forked_from_id") != "":
		return origin{Part: partUnsure, Forked: true}
	}
	return origin{}
}

func (o *origin) isReplay() bool { return o.Part == partReplayed || o.Part == partInherited }

// observe takes each record of a thread, with the time of the one before.
func (o *origin) observe(rec record, thread string, previous time.Time) {
	if o.InOwnPart {
		return
	}
	if rec.kind == "session_meta" {
		if id := rec.payload.Str("id"); id != "" && id != thread && o.Part != partInherited {
			o.Part = partReplayed
		}
		return
	}
	// Ids tell the time of their making, and a replayed turn is older than the thread.
	threadTime, turnTime := timeOfID(thread), timeOfID(rec.payload.Str("turn_id"))
	dated := threadTime != 0 && turnTime != 0
	switch {
	case o.Start > 0 && rec.ordinal > 0 && rec.ordinal < o.Start:
	case o.Part == partOwn,
		o.Start > 0 && rec.ordinal >= o.Start,
		rec.payload.Str("thread_id") == thread,
		dated && turnTime >= threadTime:
		o.Part, o.InOwnPart = partOwn, true
	case dated:
		o.Part = partInherited
	case o.Part == partReplayed && rec.time.Sub(previous) > maxReplayGap:
		o.Part = partUnsure
	}
}

// timeOfID returns the time in a version 7 UUID, and zero for any other id.
func timeOfID(id string) uuid.Time {
	if parsed, err := uuid.Parse(id); err == nil && parsed.Version() == 7 {
		return parsed.Time()
	}
	return 0
}
