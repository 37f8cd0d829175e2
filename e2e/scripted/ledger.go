package scripted

import (
	"slices"
	"time"

	"covey/internal/model"
)

// Role says where a message comes from.
type Role string

// The roles.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// Message is one text of a conversation.
type Message struct {
	Role Role
	Text string
}

// Request is the record of one model call.
type Request struct {
	ID      string // the reply's message id
	Script  string // the script's phrase; empty if none was followed
	Turn    int    // the place in the script, from 0
	Session string // the harness's session id
	Model   string
	Side    bool // a call outside the conversation, such as for a title
	// Summed marks a side call that the harness adds to its session's sums, as OpenCode 2 does.
	Summed bool

	System   string
	Tools    []string // the names of the tools on offer
	Messages []Message

	Status    int   // the HTTP status
	Usage     Usage // what the client has been told so far
	Held      bool  // the reply is waiting at a gate
	Completed bool  // the whole reply was sent: no error, and the client stayed
	Start     time.Time
	End       time.Time // zero while the request is open

	fromOpenCode2, fromCopilot bool
}

// Texts returns the conversation's texts in one role, oldest first.
func (r Request) Texts(role Role) []string {
	var texts []string
	for _, m := range r.Messages {
		if m.Role == role {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

// Ledger is a list of requests, in their order of arrival.
type Ledger []Request

// Where returns the requests that pass a test.
func (l Ledger) Where(keep func(Request) bool) Ledger {
	return slices.DeleteFunc(slices.Clone(l), func(r Request) bool { return !keep(r) })
}

// For returns the requests that followed one script.
func (l Ledger) For(phrase string) Ledger {
	return l.Where(func(r Request) bool { return r.Script == phrase && !r.Side })
}

// Held returns the requests that are waiting at a gate.
func (l Ledger) Held() Ledger {
	return l.Where(func(r Request) bool { return r.Held })
}

// isRetry reports whether a request's session has asked for the same turn before.
func (l Ledger) isRetry(entry int) bool {
	r := l[entry]
	return slices.ContainsFunc(l[:entry].For(r.Script), func(e Request) bool { return e.Session == r.Session && e.Turn == r.Turn })
}

// Sessions returns the distinct session ids, in order of first appearance.
func (l Ledger) Sessions() []string {
	var ids []string
	for _, r := range l {
		if !slices.Contains(ids, r.Session) {
			ids = append(ids, r.Session)
		}
	}
	return ids
}

// Totals is the sum of some requests.
type Totals struct {
	model.Tokens
	Calls int64
}

// Totals sums what a harness can report: no errors, no side calls but summed ones,
// and of a reply that was cut short only the usage that had been sent.
func (l Ledger) Totals() Totals {
	var sum model.Usage
	for _, r := range l {
		if (!r.Side || r.Summed) && r.Usage != (Usage{}) {
			sum = sum.Add(model.Usage{Tokens: r.Usage.Tokens(), Calls: 1})
		}
	}
	return Totals{Tokens: sum.Tokens, Calls: sum.Calls}
}
