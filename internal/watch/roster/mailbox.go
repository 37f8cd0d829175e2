package roster

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// slack is how much later than its arrival a message may be recorded as sent.
const slack = time.Second

// letter is a message, and the accounts of it that have been matched.
type letter struct {
	model.Message
	harnessID string
	accounts  map[vantage]moment
}

// vantage is a place from which each message is seen once.
type vantage struct {
	witness harness.FactOrigin
	to      string
}

// moment tells the messages at one vantage apart. An inbox shows the same again once it is read.
type moment struct {
	time  int64
	place int
	id    string
}

// mailbox matches the accounts of senders, inboxes and receivers, of which any may be missing.
func (t *Team) mailbox(facts []harness.TeamFact) (messages []model.Message) {
	facts = slices.DeleteFunc(slices.Clone(facts), func(f harness.TeamFact) bool { return f.Message == nil })
	slices.SortStableFunc(facts, func(a, b harness.TeamFact) int {
		return cmp.Or(cmp.Compare(a.Origin, b.Origin), a.Time.Compare(b.Time), a.Message.Index-b.Message.Index)
	})
	var letters []*letter
	alike := map[[2]string][]*letter{}
	for _, f := range facts {
		m, own := *f.Message, t.nameOf(f.Session)
		if m.From = cmp.Or(m.From, own); f.Origin == harness.FromReceipt {
			m.To = own
		}
		if m.Refused && (m.To == "" || t.member(m.To) != nil) {
			continue // one to a stranger shows why nobody answered
		}
		likeness, at, seen := [2]string{m.From, m.Content}, vantage{f.Origin, m.To}, moment{f.Time.UnixNano(), m.Index, m.ID}
		l := match(alike[likeness], at, seen)
		if l == nil {
			l = &letter{Message: model.Message{From: m.From, To: m.To, Content: m.Content, Time: f.Time}, accounts: map[vantage]moment{}}
			letters, alike[likeness] = append(letters, l), append(alike[likeness], l)
		}
		l.accounts[at], l.harnessID, l.Delivered = seen, cmp.Or(l.harnessID, m.ID), l.Delivered || m.Delivered
	}
	slices.SortStableFunc(letters, func(a, b *letter) int { return a.Time.Compare(b.Time) })
	for i, l := range letters {
		l.ID = strconv.Itoa(i + 1)
		messages = append(messages, l.Message)
	}
	return messages
}

// match returns the letter that an account is of, given those with its sender and content. Messages arrive in order.
func match(letters []*letter, at vantage, seen moment) (first *letter) {
	for _, l := range letters {
		earlier, taken := l.accounts[at]
		switch {
		case l.To != at.to && (l.To != "" || at.witness == harness.FromCall):
		case taken && earlier == seen, seen.id != "" && seen.id == l.harnessID:
			return l
		case taken, seen.id != "" && l.harnessID != "" && l.To != "":
		case first == nil && l.Time.Add(-slack).UnixNano() <= seen.time:
			first = l
		}
	}
	return first
}
