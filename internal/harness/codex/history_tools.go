package codex

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonvalue"
	"covey/internal/model"
)

// A tool call is logged as the model's call and its output, and often as an item
// too. All three have the call's id, and make one step. A model that calls tools
// from a script yields items with ids of their own: the first takes over the
// script's step, which thus shows while it runs, and the others are further steps.

const (
	scriptTool   = "exec"
	scriptedItem = "exec-" // starts the id of an item that a script brought about
	questionTool = "request_user_input"
	// scriptedQuestionTool is its name in a script, where newer releases have it.
	scriptedQuestionTool = "message_user__" + questionTool
	spawnTool            = "spawn_agent"

	// maxOpen keeps the position small if calls never return.
	maxOpen = 32
)

// openTool is a tool call that has not returned.
type openTool struct {
	ID    string `json:"id"`
	Tool  string `json:"tool"`
	Label string `json:"label"`
	// Asks says that it waits for the answer to a question.
	Asks bool `json:"asks,omitempty"`
	// HasOutcome says that an item has given the outcome, and better than the output will.
	HasOutcome bool `json:"told,omitempty"`
}

func (t *turnState) find(id string) int {
	return slices.IndexFunc(t.Open, func(call openTool) bool { return call.ID == id })
}

func (r *rollout) addResponseItem(rec record) {
	item := rec.payload
	switch item.Str("type") {
	case "message":
		r.addMessage(rec)
	case "agent_message":
		r.addAgentMessage(rec)
	case "function_call":
		r.startTool(rec, r.functionAction(item))
	case "custom_tool_call":
		r.startTool(rec, r.customAction(item))
	case "local_shell_call":
		r.startTool(rec, commandAction(item.Object("action")))
	case "function_call_output", "custom_tool_call_output":
		r.endTool(rec)
	case "web_search_call":
		r.addAction(rec, item.Str("id"), searchAction(item.Object("action")))
	}
}

func (r *rollout) startTool(rec record, a action) {
	id := rec.stepID(cmp.Or(rec.payload.Str("call_id"), rec.payload.Str("id")))
	call := openTool{ID: id, Tool: cmp.Or(rec.payload.Str("name"), a.tool), Label: a.label(), Asks: a.asks}
	r.addStep(model.Step{ID: id, Kind: model.StepTool, Tool: call.Tool, Label: call.Label, Time: rec.time}, a.input, nil)
	r.State.Open = append(r.State.Open[max(0, len(r.State.Open)-maxOpen+1):], call)
	r.delta.session.Activity = call.Label
	r.Meter.Answered = true
	if call.Tool == scriptTool {
		r.State.Script = call
	}
	switch {
	case call.Asks:
		r.setTurn(model.TurnAsking, harness.Label(a.subject), rec.time)
	case r.State.Turn.State != model.TurnAsking:
		r.setTurn(model.TurnWorking, "", rec.time)
	}
}

func (r *rollout) endTool(rec record) {
	i := r.State.find(rec.payload.Str("call_id"))
	if i < 0 {
		return
	}
	call := r.State.Open[i]
	r.State.Open = slices.Delete(r.State.Open, i, i+1)
	r.delta.session.Activity = thinking
	if n := len(r.State.Open); n > 0 {
		r.delta.session.Activity = r.State.Open[n-1].Label
	}
	if call.Asks || r.State.Turn.State == model.TurnWorking {
		r.setTurn(model.TurnWorking, "", rec.time)
	}
	if call.HasOutcome {
		return
	}
	raw := rec.payload.Get("output").LazyText()
	preview, failed := unwrap(raw.UpTo(wrappedBytes))
	step := model.Step{ID: call.ID, Kind: model.StepTool, Output: harness.Preview(preview), Failed: failed, Time: rec.time, EndedAt: rec.time}
	r.addStep(step, nil, func(limit int) string {
		output, _ := unwrap(raw(limit))
		return output
	})
	if call.Tool == spawnTool {
		r.link(jsonvalue.Value(preview).Object().Str("agent_id"), call.ID)
	}
}

// endTools ends the calls that their turn has left open, as failed if there is a reason.
func (r *rollout) endTools(at time.Time, reason string) {
	for _, call := range r.State.Open {
		if !call.HasOutcome {
			r.addStep(model.Step{ID: call.ID, Kind: model.StepTool, Output: reason, Failed: reason != "", Time: at, EndedAt: at}, nil, nil)
		}
	}
	r.State.Open = nil
}

func (r *rollout) addItem(rec record) {
	item := rec.payload.Object("item")
	id := item.Str("id")
	switch item.Str("type") {
	case "UserMessage":
		r.addPrompt(rec.stepID(id), rec.time, item.Get("content").LazyText())
	case "AgentMessage":
		r.addReply(rec, id, item, item.Get("content").LazyText())
	case "CommandExecution":
		r.addAction(rec, id, commandItemAction(item))
	case "FileChange":
		r.addAction(rec, id, r.changeAction(item))
	case "McpToolCall":
		r.addAction(rec, id, mcpAction(item))
	case "DynamicToolCall":
		r.addAction(rec, id, clientAction(item))
	case "SubAgentActivity":
		r.linkIfStarted(item, id)
	case "CollabAgentToolCall":
		if item.Str("tool") == spawnTool {
			for _, child := range item.Get("receiver_thread_ids").List() {
				r.link(child.Text().Head(jsonvalue.HeadBytes), r.stepOf(id, ""))
			}
		}
	}
}

// stepOf returns the id of the step that an item belongs to.
func (r *rollout) stepOf(itemID, label string) string {
	script := r.State.Script
	// A command can outlast its script.
	if strings.HasPrefix(itemID, scriptedItem) && script.ID != "" && (r.State.find(script.ID) >= 0 || script.Label == label) {
		r.State.Script = openTool{}
		return script.ID
	}
	return itemID
}

// addAction takes a tool call that has ended. It may come after the end of its turn.
func (r *rollout) addAction(rec record, itemID string, a action) {
	step := model.Step{
		ID: rec.stepID(r.stepOf(itemID, a.label())), Kind: model.StepTool, Tool: a.tool, Label: a.label(),
		Output: harness.Preview(a.output.Head()), Failed: a.failed,
		Time: cmp.Or(rec.payload.Time("started_at_ms"), rec.time), EndedAt: rec.time,
	}
	if i := r.State.find(step.ID); i >= 0 {
		r.State.Open[i].HasOutcome = true
	}
	r.addStep(step, a.input, a.output)
}
