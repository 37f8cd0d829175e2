package v1

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common/history"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/model"
)

// document is the JSON of a message or a part, from a row or a file.
type document struct {
	history.Document
	id string
	// created stands in for a time that the JSON lacks.
	created record.Millis
	// updated is a row's time_updated.
	updated int64
}

// documents are a message, then its parts by id. A message that is gone has none.
type documents []document

func (ds documents) checksum() (sum uint32) {
	for _, d := range ds {
		sum = record.Checksum(record.Checksum(sum, d.id), d.Data)
	}
	return sum
}

// entry is a message with its parts.
type entry struct {
	storedMessage
	parts []part
	skips []harness.Skip
	// inherited marks a fork's copy of a message of its source.
	inherited bool
	isGone    bool
	// checksum and rowUpdated tell whether it has changed since.
	checksum   uint32
	rowUpdated int64
}

// newEntry decodes a message of a session.
func newEntry(id string, ds documents, session history.Session) (e entry) {
	if len(ds) > 0 {
		e.rowUpdated = ds[0].updated
		e.decodeMessage(ds[0])
		e.decodeParts(ds[1:])
	}
	e.ID, e.isGone, e.checksum = id, len(ds) == 0, ds.checksum()
	e.inherited = session.Inherits(e.Time.Created)
	separateReasoning(&e.Tokens, session.Version)
	for i := range e.parts {
		separateReasoning(&e.parts[i].Tokens, session.Version)
	}
	return e
}

func (e *entry) decodeMessage(d document) {
	skip := harness.Skip{Where: d.id, Lossy: true}
	var problem string
	switch {
	case d.Problem != "" || !e.scan(d.Data):
		e.storedMessage = storedMessage{}
		problem, skip.Damaged = cmp.Or(d.Problem, history.Damaged), true
	case e.Role == "":
		problem = "it has no role"
	case !e.isKnown() && e.Tokens != record.Tokens{}:
		problem = "a model call has an unknown role"
	case e.isCall() && e.Finish != "" && !e.hasTokens:
		problem = "a finished call has no tokens that covey can read"
	}
	if problem != "" {
		skip.Reason = "message: " + problem
		e.skips = append(e.skips, skip)
	}
	e.Time.Created = cmp.Or(e.Time.Created, d.created)
	for i, p := range e.Parts {
		p.ID = cmp.Or(p.ID, d.id+":"+strconv.Itoa(i))
		e.parts = append(e.parts, p)
	}
}

func (e *entry) decodeParts(ds documents) {
	e.parts = slices.Grow(e.parts, len(ds))
	for _, d := range ds {
		var p part
		problem := d.Problem
		if problem == "" && !p.scan(d.Data) {
			p, problem = part{}, history.Damaged
		}
		if problem != "" { // its message has the tokens, so none are lost
			e.skips = append(e.skips, harness.Skip{Reason: "part: " + problem, Where: d.id})
		}
		p.ID = d.id
		if p.Type == "tool" {
			p.State.Time.Start = cmp.Or(p.State.Time.Start, e.Time.Created)
		}
		// Without its message, there is no telling who wrote a text.
		if p.Type == "tool" || e.isKnown() {
			e.parts = append(e.parts, p)
		}
	}
}

func (e entry) isKnown() bool { return e.isCall() || e.Role == "user" }

// mayChange reports whether OpenCode may yet rewrite the entry.
func (e entry) mayChange() bool {
	return e.isCall() && !e.inherited && (e.Time.Completed == 0 || slices.ContainsFunc(e.parts, part.isUnansweredTool))
}

// calls returns the entry's model call, if it has one.
func (e entry) calls() []model.Call {
	if !e.isCall() {
		return nil
	}
	call := e.call()
	// Early releases made many requests in one message, and left it the tokens of the last.
	var requests model.Usage
	for _, p := range e.parts {
		if p.Type == "step-finish" {
			requests = requests.Add(model.Usage{Tokens: p.Tokens.Counts()})
		}
	}
	if requests.Total() > call.Total() {
		call.Tokens = requests.Tokens
	}
	if e.inherited {
		if call.Total() == 0 {
			return nil
		}
		call.ID, call.Copy = call.DedupKey, true
	}
	return []model.Call{call}
}

func (e entry) steps() (steps []model.Step) {
	for _, p := range e.parts {
		if step, ok := p.step(e.message); ok {
			steps = append(steps, step)
		}
	}
	return steps
}

// links returns what the entry's task calls say of subagents. Those that a
// fork has inherited are its source's.
func (e entry) links() (links []harness.Link) {
	for _, p := range e.parts {
		if p.Tool != "task" || e.inherited {
			continue
		}
		link := harness.Link{Child: p.State.Metadata.Text("sessionId")}
		if link.Child != p.State.Input.Text("task_id") { // which goes on with a subagent that another step started
			link.ParentStep, link.Agent, link.Title = p.ID, p.State.Input.Text("subagent_type"), harness.Label(p.State.Input.Text("description"))
		}
		// A task also completes when its subagent fails or goes on in the
		// background, so only an error says more than the subagent's own messages.
		if p.State.Status == "error" {
			link.Turn = model.Turn{State: model.TurnFailed, Reason: harness.QuoteError(p.State.Error), Time: p.State.Time.End.Time()}
			if abortedTool().MatchString(p.State.Error) {
				link.Turn.State, link.Turn.Reason = model.TurnInterrupted, ""
			}
		}
		if link.Child != "" {
			links = append(links, link)
		}
	}
	return links
}

// text returns what a person or the model wrote in the entry.
func (e entry) text() string {
	var texts []string
	for _, p := range e.parts {
		if p.Type == "text" && !p.Synthetic && !e.isCompaction() {
			texts = append(texts, p.Text)
		}
	}
	return strings.TrimSpace(strings.Join(texts, "\n\n"))
}
