package claude

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonscan"
	"covey/internal/model"
)

const (
	apiErrorMark = "API Error"
	// refusalMark is in the result of a call that a person refused without saying what to do instead.
	refusalMark = "STOP what you are doing and wait for the user"
	noResponse  = "No response requested."
)

// addAssistant takes in a line of the model's, which holds one or more blocks of a message.
func (f *fileParser) addAssistant(t *thread) {
	e := &f.entry
	said := joinTexts(e.parts)
	if e.isSynthetic() {
		f.addSynthetic(t, said)
		return
	}
	if isNew := f.addCalls(t, &t.Response); isNew && len(e.messageID) > 0 {
		t.Pending = t.Pending[:0] // the model is called only when all tools have returned
	}
	t.delta.model = cmp.Or(e.model.Reuse(t.delta.model), t.delta.model)
	t.delta.context.Used = cmp.Or(e.usage.fill(), t.delta.context.Used)
	t.setTitle(t.Command, f.promptRank()) // such as /goal, which sets the model to work
	t.Command = ""
	hasReply := f.addReply(t, said)
	for i, p := range e.parts {
		if p.kind.Is("tool_use") {
			f.addToolCall(t, p, i)
		}
	}
	switch stop := string(e.stopReason); {
	case len(t.Pending) > 0, stop == "tool_use", stop == "pause_turn", stop == "" && !hasReply:
		t.continueTurn()
	case stop == "", stop == "max_tokens": // Claude Code asks for the rest
		t.setTurn(model.TurnReplying, "")
	default:
		t.setTurn(model.TurnDone, "")
	}
}

// addCalls takes in the calls of a line, which continues the latest response or replaces it.
func (f *fileParser) addCalls(t *thread, latest *response) (isNew bool) {
	e := &f.entry
	line := e.uuid.Reuse(latest.Line)
	if line == "" {
		line = ref(f.Root, t.AgentID).Key + "/" + f.stepID()
	}
	id := line
	switch {
	case len(e.messageID) > 0:
		id = e.messageID.Reuse(latest.ID)
	case len(e.requestID) > 0:
		id = e.requestID.Reuse(latest.ID)
	}
	isNew = latest.addAssistantLine(id, line, e)
	if !e.hasCounts {
		f.skips = append(f.skips, harness.Skip{Reason: "reply without token counts", Where: strconv.Itoa(f.lineNumber), Lossy: true})
	}
	m := message{Model: e.model.Reuse(t.delta.model), Usage: e.usage}
	isPartial := len(e.stopReason) == 0 || e.hasImplausibleCount
	for _, call := range latest.appendCalls(make([]model.Call, 0, 1), m, f.Clock, isPartial) {
		call.CacheWrite1h = min(call.CacheWrite1h, call.CacheWrite)
		call.Copy = f.isInherited()
		t.delta.addCall(call)
	}
	return isNew
}

// isInherited reports whether the line shows that it was copied from another session.
func (f *fileParser) isInherited() bool {
	requester := f.entry.requestSessionID
	isOthersRequest := f.Main.AgentID == "" && len(requester) > 0 && !requester.Is(f.Root)
	return f.entry.forked || f.isForeign() || isOthersRequest
}

// addSynthetic takes in a message that Claude Code wrote in the model's place.
func (f *fileParser) addSynthetic(t *thread, said jsonscan.Text) {
	switch {
	case f.entry.apiError || bytes.HasPrefix(said, []byte(apiErrorMark)):
		reason := cmp.Or(harness.ErrorMessage(said.String()), apiErrorMark)
		f.addNote(t, reason, true)
		t.setTurn(model.TurnFailed, harness.Quote(reason))
	case said.Is(noResponse):
		if t.Turn.Open() {
			t.setTurn(model.TurnDone, "")
		}
	case f.addReply(t, said): // as far as it had come when it was interrupted
		t.setTurn(model.TurnReplying, "")
	}
}

// addReply adds a message step, and reports whether there was anything to say.
func (f *fileParser) addReply(t *thread, said jsonscan.Text) bool {
	short := label(said)
	if short == "" {
		return false
	}
	step := model.Step{ID: f.stepID(), Kind: model.StepMessage, Label: short, Time: f.Clock}
	t.delta.steps = append(t.delta.steps, step)
	t.delta.reply = append(t.delta.reply[:0], said...)
	f.keepText(t, step.ID, func() model.StepText { return model.StepText{Input: said.String()} })
	return true
}

func (f *fileParser) addToolCall(t *thread, p part, index int) {
	tool, in := p.name.String(), p.arguments()
	subject := in.subject(t.Cwd)
	step := model.Step{ID: p.id.String(), Kind: model.StepTool, Tool: tool, Label: harness.ToolLabel(toolName(tool), subject), Time: f.Clock}
	if step.ID == "" {
		step.ID = f.stepID() + "#" + strconv.Itoa(index)
	}
	t.delta.steps = append(t.delta.steps, step)
	f.keepText(t, step.ID, func() model.StepText { return model.StepText{Input: detail(tool, p.raw)} })

	pending := pendingTool{ID: step.ID, Label: step.Label, Team: f.teamCall(tool, p.raw)}
	switch tool {
	case questionTool:
		pending.Question = cmp.Or(harness.Quote(subject), tool)
	case planTool:
		pending.Question = planSummary
	case "StructuredOutput":
		pending.Final = true
	case "SendMessage":
		pending.Final = approvesShutdown(p.raw)
	case "Agent", "Task", "Skill":
		pending.Spawn = parseSpawn(p.raw, in.Description)
	}
	t.startTool(pending)
}

// approvesShutdown reports whether a teammate's message agrees to its own end.
func approvesShutdown(arguments []byte) bool {
	var in struct {
		Type    string `json:"type"`
		Approve bool   `json:"approve"`
	}
	_ = decode(arguments, &in) // any other message has neither
	return in.Type == "shutdown_response" && in.Approve
}

// addUser takes in a line that goes to the model: the results of tools, or text.
func (f *fileParser) addUser(t *thread) {
	e := &f.entry
	t.Response.addUserLine(e)
	for _, p := range e.parts {
		if p.kind.Is("tool_result") && len(p.id) > 0 {
			f.addToolResult(t, p)
		}
	}
	said := joinTexts(e.parts)
	if said == nil && len(e.parts) > 0 && !e.parts[0].kind.Is("tool_result") {
		said = jsonscan.Text("[" + e.parts[0].kind.String() + "]") // such as a lone image
	}
	isRelayed := bytes.HasPrefix(said, []byte(relayPreamble)) // it starts a turn as a prompt does
	if len(said) > 0 && (!e.meta || isRelayed) && !e.compactSummary {
		f.addUserText(t, f.stepID(), said.String())
	}
}

func (f *fileParser) addToolResult(t *thread, p part) {
	output := p.output()
	end := model.Step{
		ID: p.id.String(), Kind: model.StepTool, Output: output.Shorten(outputPreview),
		Failed: p.failed, Time: f.Clock, EndedAt: f.Clock,
	}
	t.delta.endStep(end)
	f.keepText(t, end.ID, func() model.StepText { return model.StepText{Output: toolOutput(output.String())} })
	call, known := t.endTool(end.ID)
	if !known && len(f.entry.outcome.agentID) > 0 {
		call.Spawn = &spawn{} // the line of the call is lost
	}
	f.linkChild(call.Spawn, end)
	f.linkWorkflow(end.ID)
	f.addTeamResult(t, call.Team, p)

	switch {
	case call.Final && !p.failed:
		t.setTurn(model.TurnDone, "")
	case p.failed && strings.HasPrefix(end.Output, interruptMark),
		p.failed && t.AgentID == "" && bytes.Contains(output, []byte(refusalMark)):
		t.setTurn(model.TurnInterrupted, "")
	case t.Turn.State != model.TurnInterrupted: // the other calls of an interrupted turn return too
		t.continueTurn()
	}
}

// addUserText takes in the text of a user line, or of a message that joined a running turn.
func (f *fileParser) addUserText(t *thread, id, said string) {
	f.addReceivedMessages(t, said)
	kind, said := classify(said)
	switch kind {
	case userInterrupt:
		f.addNote(t, "Interrupted", false)
		t.setTurn(model.TurnInterrupted, "")
	case userNotification:
		f.addNotification(said)
		failed := element(said, "status") == "failed"
		f.addNote(t, cmp.Or(element(said, "summary"), "A background task ended"), failed)
		f.keepText(t, f.stepID(), func() model.StepText { return model.StepText{Output: element(said, "result")} })
		t.continueTurn()
	case userPrompt, userLocalCommand:
		step := promptStep(id, said, f.Clock)
		t.delta.steps = append(t.delta.steps, step)
		f.keepText(t, id, func() model.StepText { return model.StepText{Input: said} })
		t.Command = ""
		if kind == userPrompt {
			f.beginTurn(t, step.Label)
			return
		}
		if strings.HasPrefix(said, "/") && strings.Contains(said, " ") {
			t.Command = step.Label
		}
		if t.Turn.State == "" {
			t.setTurn(model.TurnDone, "")
		}
	}
}

// beginTurn begins a turn.
func (f *fileParser) beginTurn(t *thread, label string) {
	if f.entry.sessionID.Is(f.Root) && f.path.sessionID() != "" {
		f.Prompted = true
	}
	t.setTitle(label, f.promptRank())
	t.delta.activity = "Thinking"
	t.Pending = t.Pending[:0]
	t.continueTurn()
}

func (f *fileParser) addAttachment(t *thread) {
	switch e := &f.entry; string(e.attachment) {
	case "queued_command":
		f.addUserText(t, cmp.Or(e.sourceUUID.String(), f.stepID()), joinTexts(e.parts).String())
	case "hook_stopped_continuation":
		f.addHookStop(t, e.value.String())
	}
}

// addHookStop takes in that a hook, such as the guard's, has ended the turn.
func (f *fileParser) addHookStop(t *thread, reason string) {
	reason = cmp.Or(strings.TrimPrefix(reason, "Operation stopped by hook: "), "stopped by a hook")
	f.addNote(t, reason, true)
	t.setTurn(model.TurnInterrupted, harness.Quote(reason))
}

func (f *fileParser) addSystem(t *thread) {
	e := &f.entry
	switch string(e.subtype) {
	case "compact_boundary":
		f.addNote(t, compactedLabel, false)
		t.delta.context = model.ContextFill{Used: e.tokensLeft, CompactedAt: f.Clock}
	case "api_error":
		f.addNote(t, retryLabel(e.attempt, e.retries, cmp.Or(e.cause.String(), "unknown")), true)
	case "informational":
		if e.endsTurn {
			f.addHookStop(t, e.value.String())
		} else if t.Turn.State == model.TurnFailed {
			t.noteQuotaWait(e.value.String())
		}
	case "turn_duration":
		if t.Turn.Open() {
			t.setTurn(model.TurnDone, "")
		}
	case "stop_hook_summary":
		if t.Turn.State == model.TurnReplying {
			t.setTurn(model.TurnDone, "")
		}
	}
}

func (f *fileParser) addNote(t *thread, said string, failed bool) {
	step := model.Step{ID: f.stepID(), Kind: model.StepNote, Label: harness.Label(said), Failed: failed, Time: f.Clock}
	t.delta.steps = append(t.delta.steps, step)
	f.keepText(t, step.ID, func() model.StepText { return model.StepText{Input: said} })
}
