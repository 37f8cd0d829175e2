package v2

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

// row is a message as the database has it.
type row struct {
	history.Document
	kind    string
	seq     int64
	created record.Millis
	updated int64
	// isMigrated says that the former tables have the message too.
	isMigrated bool
}

func (r *row) fields() []any {
	return []any{&r.kind, &r.seq, &r.created, &r.updated, &r.isMigrated, &r.Document}
}

// entry is a stored message.
type entry struct {
	message
	row row
	// isInherited marks a fork's copy of a message of its source.
	isInherited bool
	skips       []harness.Skip
}

func newEntry(id string, r row, session history.Session) *entry {
	e := &entry{message: message{id: id, kind: r.kind}, row: r, isInherited: session.Inherits(r.created)}
	if r.Problem == "" && !e.scan(r.Data) {
		r.Problem = history.Damaged
	}
	skip := func(problem string, isLossy bool) {
		e.skips = []harness.Skip{{Reason: "message: " + problem, Where: id, Lossy: isLossy, Damaged: isLossy && r.Problem != ""}}
	}
	switch {
	case r.Problem != "":
		skip(r.Problem, e.isCall())
		e.message = message{id: id}
	case !e.isCall() && e.tokens != record.Tokens{}:
		skip("a model call has an unknown type", true)
	case e.kind == "assistant" && e.finish != "" && e.failure == failure{} && !e.hasTokens:
		skip("a finished call has no tokens that covey can read", true)
	}
	e.created = cmp.Or(e.created, r.created)
	return e
}

func (e *entry) isCall() bool { return e.kind == "assistant" || e.kind == "compaction" }

// report returns what the entry adds to the history of a session in the directory cwd.
func (e *entry) report(cwd string) history.Entry {
	report := history.Entry{ID: e.id, Created: e.created, RowUpdated: e.row.updated, CompactedAt: e.context().CompactedAt}
	if e.row.isMigrated {
		if e.isCall() {
			report.CountedKey = e.dedupKey()
		}
		return report
	}
	report.Calls, report.Steps, report.Skips = e.calls(), e.steps(cwd), e.skips
	if e.isCall() && !e.isInherited {
		report.Links = e.links()
		report.IsOwnCall, report.MayChange = true, e.isUnderWay() || slices.ContainsFunc(e.tools, func(t toolCall) bool { return t.isUnanswered() })
		report.Checksum = record.Checksum(0, e.row.Data)
	}
	return report
}

func (e *entry) isUnderWay() bool {
	return e.kind == "assistant" && (e.completed == 0 || e.awaitsRetry) || e.kind == "compaction" && e.status == "running"
}

// calls returns the entry's model call, if it has one.
func (e *entry) calls() []model.Call {
	if !e.isCall() {
		return nil
	}
	call := e.call()
	call.DedupKey = e.dedupKey()
	if e.kind == "compaction" && !e.hasTokens {
		return nil // it may need no call, and the session's total covers one that was cut short
	}
	if e.isInherited {
		if call.Total() == 0 {
			return nil
		}
		call.ID, call.Copy = call.DedupKey, true
	}
	return []model.Call{call}
}

// dedupKey is made of what a fork's copy keeps of a message. A call gets a new time when it is retried.
func (e *entry) dedupKey() string {
	return record.CallID(strconv.FormatInt(int64(e.created), 10) + "#" + strconv.FormatInt(e.row.seq, 10))
}

// links returns what the entry's tool calls say of subagents. Each of those records the end of its own turns.
func (e *entry) links() (links []harness.Link) {
	for _, t := range e.tools {
		child := t.metadata.Text("sessionID")
		// A call that names a session goes on with a subagent that another step started.
		if t.name == "subagent" && child != "" && child != t.input.Text("sessionID") {
			links = append(links, harness.Link{
				Child: child, ParentStep: t.stepID(e.id), Agent: t.input.Text("agent"), Title: harness.Label(t.input.Text("description")),
			})
		}
	}
	return links
}

// wholeText returns all that one of the entry's steps shortens.
func (e *entry) wholeText(stepID string) model.StepText {
	for i, reply := range e.replies {
		if e.replyID(i) == stepID {
			return model.StepText{Input: reply.String()}
		}
	}
	for _, t := range e.tools {
		if t.stepID(e.id) == stepID {
			return t.wholeText()
		}
	}
	return model.StepText{Input: cmp.Or(e.prompt(), e.command.String())}
}

func (t *toolCall) wholeText() model.StepText {
	var patches, outputs []string
	for _, file := range t.metadata.List("files") {
		patches = append(patches, file.Text("patch"))
	}
	for _, text := range t.output {
		outputs = append(outputs, text.String())
	}
	return model.StepText{
		Input:  cmp.Or(strings.Join(patches, ""), record.WholeInput(t.name, t.input)),
		Output: cmp.Or(t.failure.Message, strings.Join(outputs, "\n")),
	}
}
