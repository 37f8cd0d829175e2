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

// assistant takes in a line of the model's, which holds one or more blocks of a message.
func (f *fold) assistant(t *thread) {
	e := &f.entry
	said := joinTexts(e.parts)
	if e.isSynthetic() {
		f.synthetic(t, said)
		return
	}
	if isNew := f.count(t, &t.Response); isNew && len(e.messageID) > 0 {
		t.Pending = t.Pending[:0] // the model is called only when all tools have returned
	}
	t.news.model = cmp.Or(e.model.Reuse(t.news.model), t.news.model)
	t.name(t.Command, f.promptRank()) // such as /goal, which sets the model to work
	t.Command = ""
	spoke := f.reply(t, said)
	for i, p := range e.parts {
		if p.kind.Is("tool_use") {
			f.toolCall(t, p, i)
		}
	}
	switch stop := string(e.stopReason); {
	case len(t.Pending) > 0, stop == "tool_use", stop == "pause_turn", stop == "" && !spoke:
		t.work()
	case stop == "", stop == "max_tokens": // Claude Code asks for the rest
		t.turn(model.TurnReplying, "")
	default:
		t.turn(model.TurnDone, "")
	}
}

// count takes in the calls of a line, which continues the latest response or replaces it.
func (f *fold) count(t *thread, latest *response) (isNew bool) {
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
	isNew = latest.read(id, line, e)
	if !e.counted {
		f.skips = append(f.skips, harness.Skip{Reason: "reply without token counts", Where: strconv.Itoa(f.number), Lossy: true})
	}
	m := message{Model: e.model.Reuse(t.news.model), Usage: e.usage}
	for _, call := range latest.appendCalls(make([]model.Call, 0, 1), m, f.Clock, len(e.stopReason) == 0 || e.doubtful) {
		call.CacheWrite1h = min(call.CacheWrite1h, call.CacheWrite)
		call.Copy = f.inherited()
		t.news.addCall(call)
	}
	return isNew
}

// inherited reports whether the line shows that it was copied from another session.
func (f *fold) inherited() bool {
	asker := f.entry.requestSessionID
	return f.entry.forked || f.isForeign() || f.Main.AgentID == "" && len(asker) > 0 && !asker.Is(f.Root)
}

// synthetic takes in a message that Claude Code wrote in the model's place.
func (f *fold) synthetic(t *thread, said jsonscan.Text) {
	switch {
	case f.entry.apiError || bytes.HasPrefix(said, []byte(apiErrorMark)):
		reason := cmp.Or(said.String(), apiErrorMark)
		f.note(t, reason, true)
		t.turn(model.TurnFailed, harness.Quote(reason))
	case said.Is(noResponse):
		if t.Turn.Open() {
			t.turn(model.TurnDone, "")
		}
	case f.reply(t, said): // as far as it had come when it was interrupted
		t.turn(model.TurnReplying, "")
	}
}

// reply adds a message step, and reports whether there was anything to say.
func (f *fold) reply(t *thread, said jsonscan.Text) bool {
	short := label(said)
	if short == "" {
		return false
	}
	step := model.Step{ID: f.stepID(), Kind: model.StepMessage, Label: short, Time: f.Clock}
	t.news.steps = append(t.news.steps, step)
	t.news.reply = append(t.news.reply[:0], said...)
	f.keepText(t, step.ID, func() model.StepText { return model.StepText{Input: said.String()} })
	return true
}

func (f *fold) toolCall(t *thread, p part, index int) {
	tool, in := p.name.String(), p.arguments()
	subject := in.subject(t.Cwd)
	step := model.Step{ID: p.id.String(), Kind: model.StepTool, Tool: tool, Label: harness.ToolLabel(toolName(tool), subject), Time: f.Clock}
	if step.ID == "" {
		step.ID = f.stepID() + "#" + strconv.Itoa(index)
	}
	t.news.steps = append(t.news.steps, step)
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
	t.start(pending)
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

// user takes in a line that goes to the model: the results of tools, or text.
func (f *fold) user(t *thread) {
	e := &f.entry
	t.Response.follow(e)
	for _, p := range e.parts {
		if p.kind.Is("tool_result") && len(p.id) > 0 {
			f.toolResult(t, p)
		}
	}
	said := joinTexts(e.parts)
	if said == nil && len(e.parts) > 0 && !e.parts[0].kind.Is("tool_result") {
		said = jsonscan.Text("[" + e.parts[0].kind.String() + "]") // such as a lone image
	}
	if len(said) > 0 && !e.meta && !e.compactSummary {
		f.hear(t, f.stepID(), said.String())
	}
}

func (f *fold) toolResult(t *thread, p part) {
	output := p.output()
	end := model.Step{
		ID: p.id.String(), Kind: model.StepTool, Output: shorten(output, outputPreview),
		Failed: p.failed, Time: f.Clock, EndedAt: f.Clock,
	}
	t.news.endStep(end)
	f.keepText(t, end.ID, func() model.StepText { return model.StepText{Output: toolOutput(output.String())} })
	call, known := t.finish(end.ID)
	if !known && len(f.entry.outcome.agentID) > 0 {
		call.Spawn = &spawn{} // the line of the call is lost
	}
	f.linkChild(call.Spawn, end)
	f.linkWorkflow(end.ID)
	f.teamResult(t, call.Team, p)

	switch {
	case call.Final && !p.failed:
		t.turn(model.TurnDone, "")
	case p.failed && strings.HasPrefix(end.Output, interruptMark),
		p.failed && t.AgentID == "" && bytes.Contains(output, []byte(refusalMark)):
		t.turn(model.TurnInterrupted, "")
	case t.Turn.State != model.TurnInterrupted: // the other calls of an interrupted turn return too
		t.work()
	}
}

// hear takes in the text of a user line, or of a message that joined a running turn.
func (f *fold) hear(t *thread, id, said string) {
	f.receive(t, said)
	sort, said := classify(said)
	switch sort {
	case speechInterrupt:
		f.note(t, "Interrupted", false)
		t.turn(model.TurnInterrupted, "")
	case speechNotification:
		f.notified(said)
		failed := element(said, "status") == "failed"
		f.note(t, cmp.Or(element(said, "summary"), "A background task ended"), failed)
		f.keepText(t, f.stepID(), func() model.StepText { return model.StepText{Output: element(said, "result")} })
		t.work()
	case speechPrompt, speechLocal:
		step := promptStep(id, said, f.Clock)
		t.news.steps = append(t.news.steps, step)
		f.keepText(t, id, func() model.StepText { return model.StepText{Input: said} })
		t.Command = ""
		if sort == speechPrompt {
			f.prompt(t, step.Label)
			return
		}
		if strings.HasPrefix(said, "/") && strings.Contains(said, " ") {
			t.Command = step.Label
		}
		if t.Turn.State == "" {
			t.turn(model.TurnDone, "")
		}
	}
}

// prompt begins a turn.
func (f *fold) prompt(t *thread, label string) {
	f.Prompted = f.Prompted || f.entry.sessionID.Is(f.Root) && f.place.sessionID() != ""
	t.name(label, f.promptRank())
	t.news.activity = "Thinking"
	t.Pending = t.Pending[:0]
	t.work()
}

func (f *fold) attachment(t *thread) {
	if e := &f.entry; e.attachment.Is("queued_command") {
		f.hear(t, cmp.Or(e.sourceUUID.String(), f.stepID()), joinTexts(e.parts).String())
	}
}

func (f *fold) system(t *thread) {
	e := &f.entry
	switch string(e.subtype) {
	case "compact_boundary":
		f.note(t, compactedLabel, false)
	case "api_error":
		f.note(t, retryLabel(e.attempt, e.retries, cmp.Or(e.cause.String(), "unknown")), true)
	case "turn_duration":
		if t.Turn.Open() {
			t.turn(model.TurnDone, "")
		}
	case "stop_hook_summary":
		if t.Turn.State == model.TurnReplying {
			t.turn(model.TurnDone, "")
		}
	}
}

func (f *fold) note(t *thread, said string, failed bool) {
	step := model.Step{ID: f.stepID(), Kind: model.StepNote, Label: harness.Label(said), Failed: failed, Time: f.Clock}
	t.news.steps = append(t.news.steps, step)
	f.keepText(t, step.ID, func() model.StepText { return model.StepText{Input: said} })
}
