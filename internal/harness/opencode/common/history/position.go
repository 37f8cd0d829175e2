package history

import (
	"cmp"
	"encoding/json"
	"slices"

	"covey/internal/harness/opencode/common/record"
)

// Bounds on the messages that are watched.
const (
	maxWatched = 128
	// maxFinalWatched leaves some room for late corrections.
	maxFinalWatched = 4
)

// positions say how far a database has been read, by the table of messages of each layout.
type positions map[string]*position

// parsePositions reads a stored position. One from before there were several layouts is that of the first.
func parsePositions(stored []byte, layouts []Layout) positions {
	all := positions{}
	if json.Unmarshal(stored, &all) != nil || all == nil {
		all = positions{}
		if only := new(position); json.Unmarshal(stored, only) == nil {
			all[layouts[0].Messages] = only
		}
	}
	return all
}

func (all positions) add(l Layout) { all[l.Messages] = cmp.Or(all[l.Messages], new(position)) }

// position is how far one layout has been read.
type position struct {
	Messages, Parts watermark
	Sessions        sessionChecksums
	// MessageTime is the latest time_updated of the messages that were read.
	MessageTime int64
	Watched     []watchedMessage `json:",omitempty"`
	Backlog     *backlog         `json:",omitempty"`
}

type watchedMessage struct {
	ID       string
	Checksum uint32 `json:"Digest"`
	Created  record.Millis
	// Final says that OpenCode is not expected to rewrite the message.
	Final bool `json:"Settled,omitempty"`
}

// backlog is the messages from above a row up to the watermark, which are yet to be read.
type backlog struct {
	Above int64
	// Session is the one being read, and Row its last message that is done.
	Session recency
	Row     int64
}

// recency orders sessions by their latest message in the backlog.
type recency struct {
	Time int64
	ID   string
}

func (r recency) compare(other recency) int {
	return cmp.Or(cmp.Compare(other.Time, r.Time), cmp.Compare(r.ID, other.ID))
}

func (p *position) watermarks(tables Tables) []tableWatermark {
	if tables.Parts == "" {
		return []tableWatermark{{tables.Messages, &p.Messages}}
	}
	// Parts come first: a message is read with all its parts, so none below their watermark is missed.
	return []tableWatermark{{tables.Parts, &p.Parts}, {tables.Messages, &p.Messages}}
}

type tableWatermark struct {
	table     string
	watermark *watermark
}

// watch notes how a message was read. The oldest calls give way: their process has died, if they never became final.
func (p *position) watch(e Entry) {
	p.MessageTime = max(p.MessageTime, e.RowUpdated)
	p.unwatch(e.ID)
	if !e.IsOwnCall {
		return
	}
	all := slices.Insert(p.Watched, 0, watchedMessage{e.ID, e.Checksum, e.Created, !e.MayChange})
	slices.SortStableFunc(all, func(a, b watchedMessage) int { return cmp.Compare(b.Created, a.Created) })
	final := 0
	all = slices.DeleteFunc(all, func(w watchedMessage) bool {
		if w.Final {
			final++
		}
		return w.Final && final > maxFinalWatched
	})
	p.Watched = all[:min(len(all), maxWatched)]
}

func (p *position) unwatch(id string) {
	p.Watched = slices.DeleteFunc(p.Watched, func(w watchedMessage) bool { return w.ID == id })
}
