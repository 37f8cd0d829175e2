package claude

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"covey/internal/harness"
	"covey/internal/model"
)

// loginAttempts is how often a rejected login is tried: enough for Claude Code
// to renew a token, but not the minutes that it would go on for.
const loginAttempts = 3

// maxUnfinished bounds what a conversation remembers of a process that floods it.
const maxUnfinished = 2000

// conversation turns a worker's records into events, and commands into its
// input. It does no I/O, and belongs to one goroutine.
type conversation struct {
	spec harness.Spec
	emit func(harness.Event)
	// outbox holds what is yet to be written to the worker.
	outbox []object

	started bool
	// done is set once every message has its reply, or fault or suspension says why not.
	done       bool
	fault      error
	suspension *harness.Suspension
	// suspending says that no further model call may begin.
	suspending bool
	// hasCallbacks says that they have been asked for, which can be done once.
	hasCallbacks bool

	prompt  model.Step
	queued  map[string]model.Step // messages that the worker has not taken up, by uuid
	asks    map[string]request
	tools   []model.Step // those that have not returned
	meter   meter
	reply   reply
	plan    string
	failure failure

	directory directory
}

// reply is the text of the latest response that had any.
type reply struct {
	text strings.Builder
	// outdated says that another response has begun.
	outdated bool
}

func newConversation(spec harness.Spec, emit func(harness.Event)) *conversation {
	c := &conversation{
		spec: spec, emit: emit,
		queued: map[string]model.Step{}, asks: map[string]request{},
		meter:   meter{emit: emit, calls: map[string]model.Call{}},
		failure: failure{model: spec.Model},
	}
	c.prompt = c.send(briefing(spec), spec.Prompt)
	return c
}

func (c *conversation) send(background, text string) model.Step {
	id := uuid.NewString()
	c.queued[id] = promptStep(id, text, time.Now())
	c.outbox = append(c.outbox, userMessage(id, background, text))
	return c.queued[id]
}

// takeUp notes that the worker has read a message. Only then is a follow-up a step of its trace.
func (c *conversation) takeUp(id string) {
	step, isQueued := c.queued[id]
	delete(c.queued, id)
	if isQueued && id != c.prompt.ID {
		step.Time = time.Now()
		c.emit(harness.Event{Step: &step})
	}
}

func (c *conversation) handleCommand(handleCommand harness.Command) {
	if handleCommand.Suspend {
		c.suspending = true
		c.requestCallbacks()
	}
	if handleCommand.Message != "" {
		c.requestCallbacks() // a suspension may have to keep it from starting a turn
		c.send("", handleCommand.Message)
	}
	if handleCommand.Reply == nil {
		return
	}
	id := handleCommand.Reply.AskID
	if r, open := c.asks[id]; open {
		delete(c.asks, id)
		c.outbox = append(c.outbox, controlResponse(id, r.decision(handleCommand.Reply.Answer)))
	}
}

func (c *conversation) handleRecord(r record) {
	if r.Timestamp.IsZero() {
		r.Timestamp = time.Now()
	}
	switch r.Type {
	case "system":
		c.handleSystem(r)
	case "command_lifecycle":
		c.handleLifecycle(r)
	case "stream_event":
		c.handleStream(r.Event, r.Timestamp)
	case "assistant":
		c.handleAssistant(r)
	case "user":
		c.takeUp(r.UUID)
		c.endTools(resultSteps(r.Message.Content, r.Timestamp))
	case "control_request":
		c.handleRequest(r.RequestID, r.Request)
	case "control_cancel_request":
		c.withdraw(r.RequestID)
	case "rate_limit_event":
		c.noteLimit(r.RateLimit)
	case "result":
		c.handleResult(r)
	}
	if len(c.tools)+len(c.outbox) > maxUnfinished {
		c.end(harness.Faultf(harness.CauseTransient, "Claude Code has left over %d tool calls and requests unfinished", maxUnfinished))
	}
}

func (c *conversation) handleSystem(r record) {
	switch {
	case r.Subtype == "init" && !c.started:
		c.started, c.directory.start = true, r.Cwd
		c.failure.model = cmp.Or(c.spec.Model, r.Model)
		c.emit(harness.Event{Started: &harness.Started{SessionID: r.SessionID}})
		c.emit(harness.Event{Step: new(c.prompt)})
	case !c.started:
	case r.Status == "requesting":
		c.meter.requested = true
		c.emit(harness.Event{Activity: "Thinking"})
	case r.Status == "compacting":
		c.emit(harness.Event{Activity: "Compacting the conversation"})
	case r.Subtype == "compact_boundary":
		c.emitNote(r, compactedLabel, false)
		c.meter.noteCompaction(r)
	case r.Subtype == "api_retry":
		label := retryLabel(r.Attempt, r.MaxRetries, r.Error)
		c.emitNote(r, label, true)
		c.emit(harness.Event{Activity: harness.Label(label)})
		if r.ErrorStatus == http.StatusUnauthorized && r.Attempt >= loginAttempts {
			c.end(failure{status: r.ErrorStatus, text: "the API rejects Claude Code's login"}.fault())
		}
		if reset := r.UsageLimit.ResetsAt; reset > 0 { // it would wait, on the worker's clock
			c.noteLimit(rateLimit{Window: r.UsageLimit.Window, windowState: windowState{Status: rejected, ResetsAt: reset}})
			c.end(harness.QuotaFault("Claude Code has reached its usage limit", time.Unix(reset, 0)))
		}
	}
}

func (c *conversation) noteLimit(limit rateLimit) {
	c.failure.noteLimit(limit)
	if readings := limit.readings(time.Now()); len(readings) > 0 && c.started {
		c.emit(harness.Event{Quota: readings})
	}
}

func (c *conversation) emitNote(r record, label string, failed bool) {
	c.emit(harness.Event{Step: &model.Step{ID: r.UUID, Kind: model.StepNote, Label: harness.Label(label), Failed: failed, Time: r.Timestamp}})
}

func (c *conversation) handleLifecycle(r record) {
	if _, isQueued := c.queued[r.CommandUUID]; !isQueued {
		return
	}
	switch r.State {
	case "started", "completed":
		c.takeUp(r.CommandUUID)
	case "cancelled", "discarded", "refused":
		c.end(harness.Faultf(harness.CauseTask, "Claude Code %s a message without reading it", r.State))
	}
}

func (c *conversation) handleStream(e streamEvent, at time.Time) {
	switch e.Type {
	case "message_start":
		c.meter.begin(e.Message, at, true)
		c.reply.outdated = true
	case "content_block_start":
		c.noteCall(e.Block.ID, e.Block.Name)
		if e.Block.Type == "text" {
			c.emit(harness.Event{Activity: "Writing"})
		}
	case "content_block_delta":
		c.appendReply(e.Delta.Text)
	case "message_delta":
		c.meter.end(e.Usage, at)
	}
}

func (c *conversation) appendReply(text string) {
	if text == "" {
		return
	}
	if c.reply.outdated {
		c.reply = reply{}
	}
	if c.reply.text.Len() <= model.MaxResultSize {
		c.reply.text.WriteString(text)
		c.emit(harness.Event{Result: c.reply.text.String()})
	}
}

func (c *conversation) handleAssistant(r record) {
	m := r.Message
	if r.IsAPIError {
		c.failure.kind = cmp.Or(r.Error, "unknown")
		if r.APIError == usageLimitReached {
			c.failure.kind = usageLimitReached
			c.noteLimit(r.APIErrorParams.RateLimit)
		}
		c.emitNote(r, m.Content.text(), true)
		return
	}
	isSynthetic := m.Model == syntheticModel
	if isSynthetic || c.meter.addBlock(r) {
		c.reply.outdated = true
	}
	if isSynthetic || !c.meter.streamed {
		c.appendReply(m.Content.text())
	}
	for _, b := range m.Content {
		c.noteCall(b.ID, b.Name)
		if b.Name == planTool {
			c.plan = parseArguments(b.Input).Plan
		}
	}
	for _, step := range assistantSteps(r.UUID, m.Content, c.spec.Dir, r.Timestamp) {
		c.emit(harness.Event{Step: &step})
		if step.Kind == model.StepTool {
			c.tools = append(c.tools, step)
			c.emit(harness.Event{Activity: step.Label})
		}
	}
}

// noteCall asks for callbacks once a tool call may move the shell. Asked at its start, Claude Code is slower to begin.
func (c *conversation) noteCall(id, tool string) {
	if id != "" && c.directory.firstMover == "" && !slices.Contains(fileTools, tool) {
		c.directory.firstMover = id
		c.requestCallbacks()
	}
}

func (c *conversation) endTools(ends []model.Step) {
	for _, end := range ends {
		i := slices.IndexFunc(c.tools, func(s model.Step) bool { return s.ID == end.ID })
		if i < 0 {
			continue
		}
		c.emit(harness.Event{Step: new(c.tools[i].Merge(end))})
		c.tools = slices.Delete(c.tools, i, i+1)
		if len(c.tools) > 0 {
			c.emit(harness.Event{Activity: c.tools[0].Label})
		}
	}
}

func (c *conversation) handleRequest(id string, r request) {
	switch r.Subtype {
	case "can_use_tool":
		c.raise(id, r)
	case "hook_callback":
		c.outbox = append(c.outbox, controlResponse(id, c.answerCallback(r)))
	default:
		c.outbox = append(c.outbox, controlError(id, "covey does not answer "+r.Subtype))
	}
}

func (c *conversation) raise(id string, r request) {
	ask := r.ask(id, c.spec.Dir)
	c.noteCall(r.ToolUseID, r.Tool) // a request can overtake the stream
	ask.Input = r.toolInput(c.directory.of(r.ToolUseID), c.spec.Env)
	r.showOverwrite(&ask, c.spec.Dir)
	ask = harness.Locate(ask, c.spec.Dir)
	if ask.Kind == model.AskPlan {
		// The request has the plan only if the model wrote it to a file.
		ask.Detail = cmp.Or(ask.Detail, c.plan, c.reply.text.String())
	}
	c.asks[id] = r
	c.emit(harness.Event{Ask: &ask})
}

func (c *conversation) withdraw(id string) {
	if _, open := c.asks[id]; open {
		delete(c.asks, id)
		c.emit(harness.Event{Withdrawn: id})
	}
}

// handleResult ends a turn. A message that came too late for it starts another.
func (c *conversation) handleResult(r record) {
	c.meter.endTurn(r)
	// When a hook blocks the prompt, the result is a success without a turn.
	if r.IsError || r.Subtype != "success" || r.Turns == 0 && c.suspension == nil {
		c.failure.status = r.APIErrorStatus
		c.failure.text = cmp.Or(strings.Join(r.Errors, "; "), r.Result, r.TerminalReason, r.Subtype)
		c.end(c.failure.fault())
		return
	}
	c.failure.kind = ""
	if len(c.queued) == 0 {
		c.end(nil)
	}
}

// end records the outcome. The first one stands.
func (c *conversation) end(fault error) {
	if !c.done {
		c.done, c.fault = true, fault
	}
}

// close reports what a worker that is gone has left open.
func (c *conversation) close() {
	c.meter.flush()
	for _, id := range slices.Sorted(maps.Keys(c.asks)) {
		c.withdraw(id)
	}
	for _, step := range c.tools {
		c.emit(harness.Event{Step: new(step.Merge(model.Step{Output: "Stopped before it returned", Failed: true, EndedAt: time.Now()}))})
	}
}
