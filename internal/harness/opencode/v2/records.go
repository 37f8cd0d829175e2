package v2

import (
	"cmp"
	"strconv"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonscan"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/model"
)

// This file turns OpenCode's messages into calls and steps. Its events and its
// database give their fields the same names, so both lead to the same ids. What
// is scanned points into the JSON, which must then stay as it is.

// message is an entry of a session. One of type assistant is one model call.
type message struct {
	id, kind           string
	created, completed record.Millis

	agent, model string
	cost         float64
	tokens       record.Tokens
	// hasTokens says that the call has reported its usage.
	hasTokens bool
	// finish is why the model stopped.
	finish  string
	failure failure
	// awaitsRetry says that the call will be made again, under the same id.
	awaitsRetry bool
	// replies and tools are a call's output, each in its order.
	replies []jsonscan.Text
	tools   []toolCall

	// text is that of a prompt, and command that of a person's shell command.
	text, command jsonscan.Text
	// status is that of a compaction, or the outcome of a turn.
	status string
}

// failure is why a call, a tool call or a turn failed.
type failure struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	// Status is that of the provider's HTTP response, if one came.
	Status int `json:"status"`
	// RetryAfterMS is how long the provider has asked to wait, if it has.
	RetryAfterMS int64 `json:"retryAfterMs"`
}

func scanFailure(s *jsonscan.Scanner) failure {
	o := record.Object(s.Raw())
	return failure{Type: o.Text("type"), Message: o.Text("message"), Status: int(o.Number("status")), RetryAfterMS: int64(o.Number("retryAfterMs"))}
}

func (f failure) isAbort() bool { return f.Type == "aborted" }

func (f failure) summary() string { return harness.QuoteError(cmp.Or(f.Message, f.Type)) }

// scan takes in the JSON of the message, or the data of an event about it, and reports whether that is well formed.
func (m *message) scan(data []byte) bool {
	s := jsonscan.New(data)
	isObject := s.Peek() == '{'
	for key := range s.Members() {
		switch string(key) {
		case "time":
			m.created, m.completed = record.ScanTimes(s)
		case "agent":
			m.agent = s.Text().String()
		case "model":
			ref := record.Object(s.Raw())
			m.model = record.ModelName(ref.Text("providerID"), ref.Text("id"))
		case "cost":
			m.cost = s.Number()
		case "tokens":
			m.hasTokens = m.tokens.Scan(s)
		case "finish":
			m.finish = s.Text().String()
		case "error":
			m.failure = scanFailure(s)
		case "retry":
			m.awaitsRetry = s.Peek() == '{'
		case "content":
			for range s.Elements() {
				m.scanOutput(s)
			}
		case "text":
			m.text = s.Text()
		case "command":
			m.command = s.Text()
		case "status", "outcome":
			m.status = s.Text().String()
		}
	}
	return isObject && s.Done()
}

func (m *message) scanOutput(s *jsonscan.Scanner) {
	var kind, text jsonscan.Text
	var tool toolCall
	for key := range s.Members() {
		switch string(key) {
		case "type":
			kind = s.Text()
		case "text":
			text = s.Text()
		case "id":
			tool.id = s.Text().String()
		case "name":
			tool.name = s.Text().String()
		case "state":
			tool.scanState(s)
		case "time":
			tool.created, tool.completed = record.ScanTimes(s)
		}
	}
	switch {
	case kind.Is("text"):
		m.replies = append(m.replies, text)
	case kind.Is("tool"):
		m.tools = append(m.tools, tool)
	}
}

// call returns the ledger's entry for a message that is a model call.
func (m *message) call() model.Call {
	isRefused := m.failure.Status != 0
	return model.Call{
		ID:           record.CallID(m.id),
		Model:        m.model,
		Time:         m.created.Time(),
		Tokens:       m.tokens.Counts(),
		ReportedCost: record.Cost(m.cost),
		Partial:      !m.hasTokens && !isRefused,
	}
}

// context returns what the message says of the context, which may be nothing. A compaction's own tokens are of what it replaces.
func (m *message) context() model.ContextFill {
	switch {
	case !m.isCompaction():
		return model.ContextFill{Used: m.tokens.Counts().Total()}
	case m.status == "completed":
		return model.ContextFill{CompactedAt: m.created.Time()}
	}
	return model.ContextFill{}
}

// steps returns the trace's entries for a message of a session in the directory cwd.
func (m *message) steps(cwd string) (steps []model.Step) {
	own := model.Step{ID: m.id, Time: m.created.Time()}
	switch {
	case m.kind == "user":
		own.Kind, own.Label = model.StepPrompt, harness.Label(m.prompt())
	case m.kind == "shell":
		own.Kind, own.Label = model.StepNote, harness.ToolLabel("Ran", m.command.String())
	case m.kind == "compaction" && m.status == "completed":
		own.Kind, own.Label = model.StepNote, "Compacted the conversation"
	}
	if own.Label != "" {
		return []model.Step{own}
	}
	for i, reply := range m.replies {
		if label := reply.Shorten(harness.Label); label != "" && !m.isCompaction() {
			steps = append(steps, model.Step{ID: m.replyID(i), Kind: model.StepMessage, Label: label, Time: own.Time})
		}
	}
	for _, tool := range m.tools {
		if tool.status != "streaming" {
			steps = append(steps, tool.step(m.id, cwd))
		}
	}
	return steps
}

// replyID returns the step's id for a call's nth text, counted from zero.
func (m *message) replyID(n int) string { return m.id + ":" + strconv.Itoa(n) }

// isCompaction reports whether the message sums up the conversation, and so is no reply.
func (m *message) isCompaction() bool { return m.kind == "compaction" || m.agent == "compaction" }

// prompt returns a prompt's text, less the line that OpenCode puts before a subagent's.
func (m *message) prompt() string {
	return strings.TrimPrefix(m.text.String(), "You are a subagent spawned by another session.\n")
}

// reply returns all that the model wrote in a call.
func (m *message) reply() string {
	if m.isCompaction() {
		return ""
	}
	var texts []string
	for _, text := range m.replies {
		texts = append(texts, text.String())
	}
	return strings.TrimSpace(strings.Join(texts, "\n\n"))
}

// toolCall is a model's call of a tool. Its id is the provider's, and may repeat in another message.
type toolCall struct {
	id, name string
	// status is streaming, running, completed or error.
	status             string
	input, metadata    record.Object
	output             []jsonscan.Text
	failure            failure
	created, completed record.Millis
}

// scanState takes in the state of the call, or the data of an event about it.
func (t *toolCall) scanState(s *jsonscan.Scanner) {
	for key := range s.Members() {
		switch string(key) {
		case "status":
			t.status = s.Text().String()
		case "input":
			t.input = s.Raw()
		case "metadata":
			t.metadata = s.Raw()
		case "error":
			t.failure = scanFailure(s)
		case "content":
			t.output = scanTexts(s)
		}
	}
}

// scanTexts reads the texts in a list of contents, which may hold files too.
func scanTexts(s *jsonscan.Scanner) (texts []jsonscan.Text) {
	for range s.Elements() {
		for key := range s.Members() {
			if string(key) == "text" {
				texts = append(texts, s.Text())
			}
		}
	}
	return texts
}

func (t *toolCall) isUnanswered() bool { return t.status == "streaming" || t.status == "running" }

func (t *toolCall) stepID(messageID string) string { return messageID + ":" + t.id }

// step returns the trace's entry for a call that was made in the directory cwd.
func (t *toolCall) step(messageID, cwd string) model.Step {
	preview := harness.Preview(t.failure.Message)
	if preview == "" && len(t.output) > 0 {
		preview = t.output[0].Shorten(harness.Preview)
	}
	return model.Step{
		ID:      t.stepID(messageID),
		Kind:    model.StepTool,
		Tool:    t.name,
		Label:   record.ToolLabel(t.name, t.input, cwd),
		Output:  preview,
		Failed:  t.failure != failure{} || t.metadata.Number("exit") != 0,
		Time:    t.created.Time(),
		EndedAt: t.completed.Time(),
	}
}
