package roster

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// clockSkew is how much later than its arrival a message may be recorded as sent.
const clockSkew = time.Second

// message is a message, and the reports of it that have been matched.
type message struct {
	model.Message
	harnessID string
	reports   map[reporter]reportID
}

// reporter reports each message once: it is the sender's tool call, a receiver's inbox or a receiver's transcript.
type reporter struct {
	origin harness.FactOrigin
	to     string
}

// reportID tells one reporter's messages apart. An inbox repeats a report once the message is read.
type reportID struct {
	time      int64
	index     int
	harnessID string
}

// mailbox deduplicates the reports of senders, inboxes and receivers, of which any may be missing.
func (t *Team) mailbox(facts []harness.TeamFact) []model.Message {
	facts = slices.DeleteFunc(slices.Clone(facts), func(f harness.TeamFact) bool { return f.Message == nil })
	slices.SortStableFunc(facts, func(a, b harness.TeamFact) int {
		return cmp.Or(cmp.Compare(a.Origin, b.Origin), a.Time.Compare(b.Time), a.Message.Index-b.Message.Index)
	})

	type dedupKey struct{ from, content string }
	var all []*message
	byKey := map[dedupKey][]*message{}
	for _, f := range facts {
		report := *f.Message
		self := t.nameOf(f.Session)
		report.From = cmp.Or(report.From, self)
		if f.Origin == harness.FromReceipt {
			report.To = self
		}
		if report.Refused && (report.To == "" || t.member(report.To) != nil) {
			continue // a refused message to a non-member is kept, as it shows why nobody answered
		}

		key := dedupKey{report.From, report.Content}
		by := reporter{f.Origin, report.To}
		id := reportID{f.Time.UnixNano(), report.Index, report.ID}
		m := findReported(byKey[key], by, id)
		if m == nil {
			m = &message{
				Message: model.Message{From: report.From, To: report.To, Content: report.Content, Time: f.Time},
				reports: map[reporter]reportID{},
			}
			all = append(all, m)
			byKey[key] = append(byKey[key], m)
		}
		m.reports[by] = id
		m.harnessID = cmp.Or(m.harnessID, report.ID)
		m.Delivered = m.Delivered || report.Delivered
	}
	return numberByTime(all)
}

// findReported returns the message that a report is of, given those with its sender and content, or nil.
// Messages arrive in order, so without an id it is the first that the reporter has not reported yet.
func findReported(candidates []*message, by reporter, id reportID) *message {
	var first *message
	for _, m := range candidates {
		isBroadcast := m.To == ""
		mayBeCopyOfBroadcast := isBroadcast && by.origin != harness.FromCall
		if m.To != by.to && !mayBeCopyOfBroadcast {
			continue
		}
		earlier, isReported := m.reports[by]
		haveIDs := id.harnessID != "" && m.harnessID != ""
		if isReported && earlier == id || haveIDs && id.harnessID == m.harnessID {
			return m
		}
		isAnother := isReported || haveIDs && !isBroadcast
		if first == nil && !isAnother && m.Time.Add(-clockSkew).UnixNano() <= id.time {
			first = m
		}
	}
	return first
}

func numberByTime(all []*message) []model.Message {
	slices.SortStableFunc(all, func(a, b *message) int { return a.Time.Compare(b.Time) })
	var numbered []model.Message
	for i, m := range all {
		m.ID = strconv.Itoa(i + 1)
		numbered = append(numbered, m.Message)
	}
	return numbered
}
