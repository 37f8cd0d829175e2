package codex

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"covey/internal/harness/format/jsonscan"
	"covey/internal/harness/format/jsonvalue"
	"covey/internal/model"
)

// maxLimits bounds the limits that one chunk reports.
const maxLimits = 8

func (r *rollout) noteContext(fill model.ContextFill) {
	if !r.Origin.isReplay() && min(fill.Used, fill.Size) >= 0 {
		r.delta.session.Context = r.delta.session.Context.Then(fill)
	}
}

// limitsRecord is the latest report of one limit. Each call brings one, so it is decoded only at the chunk's end.
type limitsRecord struct {
	id   string
	raw  jsonvalue.Value
	time time.Time
}

// noteLimits takes the limits from a token_count. A replay and a repeat give old figures a new time, but for those of a refused call.
func (r *rollout) noteLimits(rec record, isRepeat bool) {
	raw := rec.payload.Get("rate_limits")
	if !raw.StartsWith('{') || r.Origin.Part != partOwn || isRepeat && !bytes.Contains(raw, []byte(`"used_percent":100`)) {
		return
	}
	id := limitIDOf(raw)
	i := slices.IndexFunc(r.delta.limits, func(known limitsRecord) bool { return id.Is(known.id) })
	if i < 0 {
		if i = len(r.delta.limits); i == maxLimits {
			return
		}
		r.delta.limits = append(r.delta.limits, limitsRecord{id: id.Head(jsonvalue.HeadBytes)})
	}
	latest := &r.delta.limits[i]
	latest.raw, latest.time = append(latest.raw[:0], raw...), rec.time
}

func limitIDOf(limits jsonvalue.Value) jsonscan.Text {
	s := jsonscan.New(limits)
	for key := range s.Members() {
		if string(key) == "limit_id" {
			return s.Text()
		}
	}
	return nil
}

func (l limitsRecord) readings() []model.QuotaReading {
	limits := l.raw.Object()
	window := func(name string) *limitWindow {
		w := limits.Object(name)
		if w.Get("used_percent") == nil {
			return nil
		}
		return &limitWindow{
			UsedPercent: jsonscan.New(w.Get("used_percent")).Number(), WindowDurationMins: int(w.Number("window_minutes")),
			ResetsAt: cmp.Or(w.Number("resets_at"), l.time.Unix()+w.Number("resets_in_seconds")), // as older releases have it
		}
	}
	return rateLimits{LimitID: l.id, Primary: window("primary"), Secondary: window("secondary")}.readings(l.time)
}
