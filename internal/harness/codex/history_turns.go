package codex

import (
	"cmp"
	"hash/crc32"
	"regexp"
	"strings"
	"sync"
	"time"

	"covey/internal/harness"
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

func (r *rollout) addStep(step model.Step, input, output lazyText) {
	r.delta.session.Steps = append(r.delta.session.Steps, step)
	if r.onText != nil {
		r.onText(step.ID, input, output)
	}
}

func (r *rollout) addNote(id string, at time.Time, label string, text lazyText) {
	r.addStep(model.Step{ID: id, Kind: model.StepNote, Label: harness.Label(label), Time: at}, text, nil)
}

func (r *rollout) addEvent(rec record) {
	event := rec.payload
	switch event.str("type") {
	case "task_started", "turn_started":
		r.endTools(r.State.Turn.Time, "")
		r.State.StartedByEvent = true
		r.Meter.TurnRecorded = false
		r.noteContext(model.ContextFill{Size: event.number("model_context_window")})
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
		r.failTurn(rec, event.str("message"))
	case "user_message":
		if kind := event.str("kind"); kind == "" || kind == "plain" {
			r.addPrompt(rec.stepID(""), rec.time, event.get("message").lazyText())
		}
	case "agent_message":
		r.addReply(rec, "", event, event.get("message").lazyText())
	case "item_completed":
		r.addItem(rec)
	case "exec_command_end":
		r.addAction(rec, event.str("call_id"), commandAction(event))
	case "patch_apply_end":
		r.addAction(rec, event.str("call_id"), r.changeAction(event))
	case "sub_agent_activity":
		r.linkIfStarted(event, event.str("event_id"))
	case "collab_agent_spawn_end":
		r.link(event.str("new_thread_id"), event.str("call_id"))
	case "thread_settings_applied":
		applied := event.object("thread_settings")
		r.Model, r.Fast = cmp.Or(applied.str("model"), r.Model), isFast(applied.str("service_tier"))
	case "thread_name_updated":
		if name := harness.Label(event.str("thread_name")); name != "" {
			r.Title, r.Titled = name, true
		}
	}
}

func (r *rollout) completeTurn(rec record) {
	reply := rec.payload.get("last_agent_message").lazyText().upTo(resultBytes)
	if reply != "" {
		r.delta.session.Result = resultOf(r.State.Unanswered, reply)
	}
	r.State.StartedByEvent = false
	r.endTools(rec.time, "")
	switch failure := rec.payload.object("error"); {
	case len(failure) > 0:
		r.failTurn(rec, failure.str("message"))
	case r.State.Turn.State != model.TurnFailed || reply != "": // older releases report the error first
		r.setTurn(model.TurnDone, "", rec.time)
	}
}

func (r *rollout) failTurn(rec record, message string) {
	message = harness.ErrorMessage(message)
	reason := cmp.Or(harness.Preview(message), "the turn failed")
	if r.State.Turn.State != model.TurnFailed || r.State.Turn.Reason != reason {
		step := model.Step{ID: rec.stepID(""), Kind: model.StepNote, Label: harness.Label(reason), Failed: true, Time: rec.time}
		r.addStep(step, plain(message), nil)
	}
	r.setTurn(model.TurnFailed, reason, rec.time)
}

// requestHeading ends the context that Codex's editor extension puts before a prompt.
const requestHeading = "## My request for Codex:"

func (r *rollout) addPrompt(id string, at time.Time, text lazyText) {
	const contextBytes = 64 << 10
	request := text.head()
	if strings.HasPrefix(request, "# ") {
		if _, after, found := strings.Cut(text.upTo(contextBytes), requestHeading); found {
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
func (r *rollout) addReply(rec record, id string, message object, text lazyText) {
	if message.str("delivery") == asyncDelivery {
		r.addAsyncMessage(message, text, rec.time)
		return
	}
	reply := text.upTo(resultBytes)
	label := harness.Label(reply)
	if label == "" {
		return
	}
	r.delta.session.Result = resultOf(r.State.Unanswered, reply)
	r.Meter.Answered = true
	switch {
	case r.State.Turn.State == model.TurnAsking:
	case !r.State.StartedByEvent && message.str("phase") != "commentary":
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
	text := rec.payload.get("content").lazyText()
	switch role := rec.payload.str("role"); {
	case role == "assistant":
		r.addReply(rec, rec.payload.str("id"), rec.payload, text)
	case role != "user" || !rec.bare:
		// Only the oldest form has no event that tells a prompt from injected context.
	case !injected().MatchString(text.head()):
		r.addPrompt(rec.stepID(rec.payload.str("id")), rec.time, text)
	default:
		if match := cwdInContext().FindStringSubmatch(text.head()); match != nil {
			r.Cwd = cmp.Or(r.Cwd, match[1])
		}
	}
}

// addAgentMessage takes what another agent of the tree sent. A task's own words are encrypted.
func (r *rollout) addAgentMessage(rec record) {
	text, author := rec.payload.get("content").lazyText(), rec.payload.str("author")
	header, body, _ := strings.Cut(text.head(), "Payload:")
	step := model.Step{ID: rec.stepID(rec.payload.str("id")), Kind: model.StepNote, Label: "Message from " + author, Time: rec.time}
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

func (r *rollout) linkIfStarted(activity object, callID string) {
	if activity.str("kind") == "started" {
		r.link(activity.str("agent_thread_id"), callID)
	}
}

// link ties a subagent to the step that spawned it. Its own rollout says all the rest.
func (r *rollout) link(child, stepID string) {
	if child != "" && stepID != "" {
		r.delta.links = append(r.delta.links, harness.Link{Child: child, ParentStep: stepID})
	}
}
