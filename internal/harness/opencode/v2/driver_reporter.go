package v2

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonscan"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/model"
)

// reporter emits a session's calls, steps, activity and reply. It builds
// messages from events as OpenCode does for its database, so they agree with history.
type reporter struct {
	emit     func(harness.Event)
	progress *common.Progress
	cwd      string
	// inbox holds the prompts that wait for the model, by id.
	inbox map[string]message
	// latest is the newest model call, and streamed the texts that have come of it so far.
	latest   message
	streamed []string
}

func newReporter(cwd string, emit func(harness.Event)) *reporter {
	return &reporter{emit: emit, progress: common.NewProgress(emit), cwd: cwd, inbox: map[string]message{}}
}

func (r *reporter) observe(e event) {
	subject, action, _ := strings.Cut(strings.TrimPrefix(e.Type, "session."), ".")
	switch subject {
	case "inbox":
		r.onInbox(action, e)
	case "step":
		r.onStep(action, e)
	case "compaction":
		r.onCompaction(action, e)
	case "text":
		r.onText(action, e.data())
	case "tool":
		r.onTool(action, e)
	case "retry":
		data := e.data()
		retry := int(data.Number("attempt")) - 1 // the first attempt is no retry
		r.progress.Retry(data.Text("assistantMessageID"), retry, data.Member("error").Text("message"))
	}
}

func (r *reporter) onInbox(action string, e event) {
	id, item := e.data().Text("inboxID"), e.data().Member("item")
	switch prompt, isKnown := r.inbox[id]; {
	case action == "enqueued" && item.Text("type") == "user":
		prompt = message{id: id, kind: "user"}
		prompt.scan(item.Member("payload"))
		r.inbox[id] = prompt
	case action == "delivered" && isKnown:
		delete(r.inbox, id)
		prompt.created = e.Created
		r.reportSteps(&prompt)
	}
}

func (r *reporter) onStep(action string, e event) {
	switch action {
	case "started":
		// A retry goes on in the same message.
		if id := e.data().Text("assistantMessageID"); id != r.latest.id {
			r.latest = message{id: id, kind: "assistant"}
		}
		r.latest.created, r.latest.failure, r.streamed = record.Millis(e.data().Number("started")), failure{}, nil
		r.reportCall(e)
		r.progress.Activity(common.Thinking)
	case "ended", "failed":
		r.reportCall(e)
	}
}

func (r *reporter) onCompaction(action string, e event) {
	// One may end without having been seen to start.
	if action == "started" || action != "delta" && r.latest.status != "running" {
		id := cmp.Or(e.data().Text("inputID"), "msg_"+strings.TrimPrefix(e.ID, "evt_"))
		r.latest = message{id: id, kind: "compaction", status: "running", model: r.latest.model, created: e.Created}
	}
	switch action {
	case "started":
		r.progress.Activity(common.Compacting)
	case "ended":
		r.latest.status = "completed"
		r.reportCall(e)
		r.reportSteps(&r.latest)
	case "failed":
		r.latest.status = "failed"
		r.reportCall(e)
	}
}

// reportCall takes in an event about the latest call.
func (r *reporter) reportCall(e event) {
	r.latest.scan(e.Data)
	call := r.latest.call()
	r.emit(harness.Event{Call: &call})
	r.progress.Context(r.latest.context())
}

func (r *reporter) onText(action string, data record.Object) {
	last := len(r.streamed) - 1
	switch {
	case action == "started":
		r.latest.replies, r.streamed = append(r.latest.replies, nil), append(r.streamed, "")
	case last < 0:
	case action == "delta" && len(r.streamed[last]) <= model.MaxResultSize:
		r.streamed[last] += data.Text("delta")
		r.progress.Activity(common.Writing)
	case action == "ended":
		r.streamed[last] = data.Text("text")
		r.reportText()
	}
	r.progress.Reply(r.streamed)
}

// reportText makes a step of the text that is being streamed, if any.
func (r *reporter) reportText() {
	if len(r.streamed) > 0 {
		quoted, _ := json.Marshal(r.streamed[len(r.streamed)-1]) // a string always encodes
		r.latest.replies[len(r.latest.replies)-1] = jsonscan.New(quoted).Text()
		r.reportSteps(&r.latest)
	}
}

func (r *reporter) onTool(action string, e event) {
	id := e.data().Text("id")
	if action == "input.started" {
		r.reportText() // it may end only after the call has begun
		r.latest.tools = append(r.latest.tools, toolCall{id: id, name: e.data().Text("name"), status: "streaming", created: e.Created})
		return
	}
	i := slices.IndexFunc(r.latest.tools, func(t toolCall) bool { return t.id == id })
	if i < 0 {
		return
	}
	tool := &r.latest.tools[i]
	switch action {
	case "called":
		tool.status = "running"
	case "success":
		tool.status, tool.completed = "completed", e.Created
	case "failed":
		tool.status, tool.completed = "error", e.Created
	default:
		return
	}
	tool.scanState(jsonscan.New(e.Data))
	r.reportSteps(&r.latest)
}

func (r *reporter) reportSteps(m *message) {
	for _, step := range m.steps(r.cwd) {
		r.progress.Step(step)
	}
}

// toolCall returns a call of the latest message, or else the zero value.
func (r *reporter) toolCall(messageID, id string) toolCall {
	for _, tool := range r.latest.tools {
		if tool.id == id && r.latest.id == messageID {
			return tool
		}
	}
	return toolCall{}
}
