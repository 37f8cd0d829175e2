package codex

import (
	"cmp"
	"fmt"

	"covey/internal/harness/format/jsonvalue"
	"covey/internal/model"
)

// Codex reports a model call in a token_usage_record, which has the response's
// id, and again in a token_count event, which has none and is often repeated.
// Older releases write only the event, and one file may have turns of both sorts.

// counters are tokens as Codex counts them: the cache is part of the input.
type counters struct {
	Input      int64 `json:"in,omitempty"`
	CacheRead  int64 `json:"read,omitempty"`
	CacheWrite int64 `json:"write,omitempty"`
	Output     int64 `json:"out,omitempty"`
}

func countersOf(usage jsonvalue.Object) counters {
	count := func(name string) int64 { return max(0, usage.Number(name)) }
	return counters{
		Input:      count("input_tokens"),
		CacheRead:  cmp.Or(count("cached_input_tokens"), count("cache_read_input_tokens")),
		CacheWrite: count("cache_write_input_tokens"),
		Output:     count("output_tokens"),
	}
}

func (c counters) isZero() bool { return c == counters{} }

// since returns what a running total has gained, or all of it if it has started again.
func (c counters) since(was counters) counters {
	gain := counters{c.Input - was.Input, c.CacheRead - was.CacheRead, c.CacheWrite - was.CacheWrite, c.Output - was.Output}
	if min(gain.Input, gain.CacheRead, gain.CacheWrite, gain.Output) < 0 {
		return c
	}
	return gain
}

func (c counters) tokens() model.Tokens {
	read := min(c.CacheRead, c.Input)
	write := min(c.CacheWrite, c.Input-read)
	return model.Tokens{Input: c.Input - read - write, CacheRead: read, CacheWrite: write, Output: c.Output}
}

// fingerprint identifies a call by its counters and the running total after it, which a replay keeps.
func fingerprint(total, used counters) string {
	return fmt.Sprintf("%d.%d.%d+%d.%d", total.Input, total.CacheRead, total.Output, used.Input, used.Output)
}

// isFast reports whether a service tier is that of fast mode, by the API's name or by that in Codex's settings.
func isFast(tier string) bool { return tier == "priority" || tier == "fast" }

func callID(id string) string { return Name + ":" + id }

// meter is what it takes to tell a new call from one more report of an old one.
type meter struct {
	// Total is the running total of the latest token_count.
	Total counters `json:"total,omitzero"`
	// Recorded is the usage in the latest token_usage_record.
	Recorded counters `json:"recorded,omitzero"`
	// TurnRecorded says that this turn has such records, so that its events add nothing.
	TurnRecorded bool `json:"turn_recorded,omitempty"`
	// Answered says that the model has answered in this very thread.
	Answered bool `json:"answered,omitempty"`
}

func (r *rollout) addUsageRecord(rec record) {
	used := countersOf(rec.payload.Object("usage"))
	if used.isZero() {
		return
	}
	r.Meter.Recorded, r.Meter.TurnRecorded = used, true
	thread := cmp.Or(rec.payload.Str("thread_id"), r.ID)
	signature := fingerprint(countersOf(rec.payload.Object("thread_token_usage")), used)
	call := model.Call{
		ID:    callID(cmp.Or(rec.payload.Str("response_id"), thread+":"+signature)),
		Model: cmp.Or(rec.payload.Str("model"), r.Model), Time: rec.time, Tokens: used.tokens(),
		Copy: thread != r.ID || r.Origin.isReplay(),
	}
	if !call.Copy {
		call.DedupKey, call.Fast = callID(signature), r.Fast
		r.noteContext(model.ContextFill{Used: used.Input + used.Output})
	}
	r.delta.session.Calls = append(r.delta.session.Calls, call)
}

func (r *rollout) addTokenCount(rec record) {
	info, was := rec.payload.Object("info"), r.Meter.Total
	total, last := countersOf(info.Object("total_token_usage")), info.Object("last_token_usage")
	used := countersOf(last)
	// After a compaction, the total is Codex's estimate of what is left.
	r.noteContext(model.ContextFill{Used: cmp.Or(last.Number("total_tokens"), used.Input+used.Output), Size: info.Number("model_context_window")})
	r.noteLimits(rec, !total.isZero() && total == was)
	switch {
	case len(info) == 0: // the oldest form, or else only rate limits
		used = countersOf(rec.payload)
	case total.isZero():
	case total == was:
		return
	case len(last) == 0:
		used = total.since(was)
	}
	r.Meter.Total = cmp.Or(total, was)
	if used.isZero() || r.Meter.TurnRecorded || used == r.Meter.Recorded || r.Origin.Part == partInherited {
		return
	}

	call := model.Call{Model: r.Model, Time: rec.time, Tokens: used.tokens(), DedupKey: callID(fingerprint(total, used))}
	// A thread that starts from another's total may first repeat that one's last call.
	mayRepeat := was.isZero() && total != used && !r.Meter.Answered && (r.Parent != "" || r.Origin.Forked)
	switch {
	case total.isZero():
		call.ID, call.DedupKey = callID(r.ID+":"+rec.lineID()), ""
	case r.Origin.Part != partOwn || mayRepeat:
		call.ID, call.Copy = call.DedupKey, true
	default:
		call.ID = callID(r.ID + ":" + fingerprint(total, used))
	}
	call.Fast = r.Fast && !call.Copy // only the original's thread knows its tier
	r.delta.session.Calls = append(r.delta.session.Calls, call)
}
