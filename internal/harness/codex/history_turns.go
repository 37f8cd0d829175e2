package codex

import (
	"cmp"
	"hash/crc32"
	"regexp"
	"strings"
	"sync"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonvalue"
	"covey/internal/model"
)

const (
	// resultBytes bounds the reply that is kept as a thread's result.
	resultBytes = 256 << 10
	// thinking is a thread's activity while no tool runs.
	thinking = "Thinking"
)

// turnState is where a thread's latest turn stands.
type turnState struct {
	Turn model.Turn `json:"turn,omitzero"`
	// StartedByEvent says that the turn was started by an event, and so will be ended by one.
	StartedByEvent bool `json:"framed,omitempty"`
	// ReplyHash is a hash of the latest reply, until its second record has come.
	ReplyHash uint32 `json:"said,omitempty"`
	// Open are the tool calls that have not returned.
	Open []openTool `json:"open,omitempty"`
	// Script is the latest script, until an item takes over its step.
	Script openTool `json:"script,omitzero"`
	// Unanswered are the async messages since the latest prompt, and AskedAt is the time of the last.
	Unanswered []asyncMessage `json:"unanswered,omitempty"`
	AskedAt    time.Time      `json:"asked_at,omitzero"`
}

func (r *rollout) setTurn(state model.TurnState, reason string, at time.Time) {
	r.State.Turn = model.Turn{State: state, Reason: reason, Time: at}
}

func (r *rollout) addStep(step model.Step, input, output jsonvalue.LazyText) {
	r.delta.session.Steps = append(r.delta.session.Steps, step)
	if r.onText != nil {
		r.onText(step.ID, input, output)
	}
}

func (r *rollout) addNote(id string, at time.Time, label string, text jsonvalue.LazyText) {
	r.addStep(model.Step{ID: id, Kind: model.StepNote, Label: harness.Label(label), Time: at}, text, nil)
}

func (r *rollout) addEvent(rec record) {
	event := rec.payload
	switch event.Str("type") {
	case "task_started", "turn_started":
		r.endTools(r.State.Turn.Time, "")
		r.State.StartedByEvent = true
		r.Meter.TurnRecorded = false
		r.noteContext(model.ContextFill{Size: event.Number("model_context_window")})
		r.delta.session.Activity = thinking
		r.setTurn(model.TurnWorking, "", rec.time)
	case "task_complete", "turn_complete":
		r.completeTurn(rec)
	case "turn_aborted":
		r.endTools(rec.time, "interrupted")
		r.addNote(rec.stepID(""), rec.time, "Interrupted", nil)
		r.State.StartedByEvent = false
		r.setTurn(model.TurnInterrupted, "", rec.time)
	case "error":
		r.failTurn(rec, event.Str("message"))
	case "user_message":
		if kind := event.Str("kind"); kind == "" || kind == "plain" {
			r.addPrompt(rec.stepID(""), rec.time, event.Get("message").LazyText())
		}
	case "agent_message":
		r.addReply(rec, "", event, event.Get("message").LazyText())
	case "item_completed":
		r.addItem(rec)
	case "exec_command_end":
		r.addAction(rec, event.Str("call_id"), commandAction(event))
	case "patch_apply_end":
		r.addAction(rec, event.Str("call_id"), r.changeAction(event))
	case "sub_agent_activity":
		r.linkIfStarted(event, event.Str("event_id"))
	case "collab_agent_spawn_end":
		r.link(event.Str("new_thread_id"), event.Str("call_id"))
	case "thread_settings_applied":
		applied := event.Object("thread_settings")
		r.Model, r.Fast = cmp.Or(applied.Str("model"), r.Model), isFast(applied.Str("service_tier"))
	case "thread_name_updated":
		if name := harness.Label(event.Str("thread_name")); name != "" {
			r.Title, r.Titled = name, true
		}
	}
}

func (r *rollout) completeTurn(rec record) {
	reply := rec.payload.Get("last_agent_message").LazyText().UpTo(resultBytes)
	if reply != "" {
		r.delta.session.Result = resultOf(r.State.Unanswered, reply)
	}
	r.State.StartedByEvent = false
	r.endTools(rec.time, "")
	switch failure := rec.payload.Object("error"); {
	case len(failure) > 0:
		r.failTurn(rec, failure.Str("message"))
	case r.State.Turn.State != model.TurnFailed || reply != "": // older releases report the error first
		r.setTurn(model.TurnDone, "", rec.time)
	}
}

func (r *rollout) failTurn(rec record, message string) {
	message = harness.ErrorMessage(message)
	reason := cmp.Or(harness.Preview(message), "the turn failed")
	if r.State.Turn.State != model.TurnFailed || r.State.Turn.Reason != reason {
		step := model.Step{ID: rec.stepID(""), Kind: model.StepNote, Label: harness.Label(reason), Failed: true, Time: rec.time}
		r.addStep(step, jsonvalue.Plain(message), nil)
	}
	r.setTurn(model.TurnFailed, reason, rec.time)
}

// requestHeading ends the context that Codex's editor extension puts before a prompt.
const requestHeading = "## My request for Codex:"

func (r *rollout) addPrompt(id string, at time.Time, text jsonvalue.LazyText) {
	const contextBytes = 64 << 10
	request := text.Head()
	if strings.HasPrefix(request, "# ") {
		if _, after, found := strings.Cut(text.UpTo(contextBytes), requestHeading); found {
			request = after
		}
	}
	label := harness.Label(request)
	if !r.Titled && label != "" {
		r.Title, r.Titled = label, true
	}
	r.addStep(model.Step{ID: id, Kind: model.StepPrompt, Label: cmp.Or(label, "(attachment)"), Time: at}, text, nil)
	r.delta.session.Activity = thinking
	r.State.ReplyHash = 0
	r.State.Unanswered = nil
	r.setTurn(model.TurnWorking, "", at)
}

// addReply takes each record of a reply: first an event or an item, then a
// response item. An event has no id, so it leaves the step to the response item.
func (r *rollout) addReply(rec record, id string, message jsonvalue.Object, text jsonvalue.LazyText) {
	if message.Str("delivery") == asyncDelivery {
		r.addAsyncMessage(message, text, rec.time)
		return
	}
	reply := text.UpTo(resultBytes)
	label := harness.Label(reply)
	if label == "" {
		return
	}
	r.delta.session.Result = resultOf(r.State.Unanswered, reply)
	r.Meter.Answered = true
	switch {
	case r.State.Turn.State == model.TurnAsking:
	case !r.State.StartedByEvent && message.Str("phase") != "commentary":
		r.setTurn(model.TurnReplying, "", rec.time)
	default:
		r.setTurn(model.TurnWorking, "", rec.time)
	}
	hash := crc32.ChecksumIEEE([]byte(label))
	isEcho := rec.kind == "response_item" && hash == r.State.ReplyHash
	r.State.ReplyHash = 0
	if isEcho || rec.kind == "event_msg" && id == "" {
		return
	}
	if rec.kind == "event_msg" {
		r.State.ReplyHash = hash
	}
	r.addStep(model.Step{ID: rec.stepID(id), Kind: model.StepMessage, Label: label, Time: rec.time}, text, nil)
}

var (
	injected = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(<(environment_context|user_instructions)>|# AGENTS\.md)`)
	})
	cwdInContext = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:<cwd>|Current working directory: )([^<\n]+)`)
	})
)

func (r *rollout) addMessage(rec record) {
	text := rec.payload.Get("content").LazyText()
	switch role := rec.payload.Str("role"); {
	case role == "assistant":
		r.addReply(rec, rec.payload.Str("id"), rec.payload, text)
	case role != "user" || !rec.bare:
		// Only the oldest form has no event that tells a prompt from injected context.
	case !injected().MatchString(text.Head()):
		r.addPrompt(rec.stepID(rec.payload.Str("id")), rec.time, text)
	default:
		if match := cwdInContext().FindStringSubmatch(text.Head()); match != nil {
			r.Cwd = cmp.Or(r.Cwd, match[1])
		}
	}
}

// addAgentMessage takes what another agent of the tree sent. A task's own words are encrypted.
func (r *rollout) addAgentMessage(rec record) {
	text, author := rec.payload.Get("content").LazyText(), rec.payload.Str("author")
	header, body, _ := strings.Cut(text.Head(), "Payload:")
	step := model.Step{ID: rec.stepID(rec.payload.Str("id")), Kind: model.StepNote, Label: "Message from " + author, Time: rec.time}
	if strings.Contains(header, "NEW_TASK") {
		step.Kind, step.Label = model.StepPrompt, "Task from "+author
	}
	body = strings.TrimSpace(body)
	if body != "" {
		step.Label += ": " + body
	}
	step.Label = harness.Label(step.Label)
	r.addStep(step, text, nil)
}

func (r *rollout) linkIfStarted(activity jsonvalue.Object, callID string) {
	if activity.Str("kind") == "started" {
		r.link(activity.Str("agent_thread_id"), callID)
	}
}

// link ties a subagent to the step that spawned it. Its own rollout says all the rest.
func (r *rollout) link(child, stepID string) {
	if child != "" && stepID != "" {
		r.delta.links = append(r.delta.links, harness.Link{Child: child, ParentStep: stepID})
	}
}
