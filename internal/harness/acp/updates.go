package acp

import (
	"context"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"covey/internal/harness"
	"covey/internal/model"
)

// maxReply bounds what is kept of one reply. It is far above what a model writes in one call.
const maxReply = 1 << 20

func (w *worker) handleUpdate(ctx context.Context, notification sdk.SessionNotification) error {
	if notification.SessionId != w.session.id {
		return nil
	}
	switch update := notification.Update; {
	case update.AgentMessageChunk != nil:
		w.addToReply(update.AgentMessageChunk.Content)
	case update.ToolCall != nil:
		return w.noteTool(ctx, newToolCall(update.ToolCall))
	case update.ToolCallUpdate != nil:
		u := update.ToolCallUpdate
		return w.noteTool(ctx, w.tools[u.ToolCallId].updated(sdk.ToolCallUpdate{
			ToolCallId: u.ToolCallId, Name: u.Name, Title: u.Title, Kind: u.Kind, Status: u.Status,
			RawInput: u.RawInput, Content: u.Content, Locations: u.Locations, Meta: u.Meta,
		}))
	case update.UsageUpdate != nil:
		w.emit(harness.Event{Context: &model.ContextFill{Used: max(update.UsageUpdate.Used, 0), Size: max(update.UsageUpdate.Size, 0)}})
		if cost := update.UsageUpdate.Cost; cost != nil && cost.Currency == "USD" {
			w.recorder.costs(cost.Amount)
		}
		return w.recorder.catchUp(ctx)
	}
	return nil
}

func (w *worker) addToReply(chunk sdk.ContentBlock) {
	if chunk.Text == nil || w.reply.Len() > maxReply || w.agent.IsNotice != nil && w.agent.IsNotice(chunk.Text.Text) {
		return
	}
	w.reply.WriteString(chunk.Text.Text)
	if reply := strings.TrimSpace(w.reply.String()); reply != "" {
		w.emit(harness.Event{Result: reply})
	}
}

// endReply is called when a tool call or the turn's end shows that the model has said all.
func (w *worker) endReply() {
	if reply := strings.TrimSpace(w.reply.String()); reply != "" {
		w.recorder.replied(reply)
	}
	w.reply.Reset()
}

func (w *worker) noteTool(ctx context.Context, call ToolCall) error {
	id := sdk.ToolCallId(call.ID)
	if _, isKnown := w.tools[id]; !isKnown {
		w.endReply()
	}
	w.tools[id] = call
	if call.hasEnded() {
		delete(w.tools, id)
		w.maySuspend = w.isSuspending
		w.withdrawAsks(func(open permission) bool { return open.ToolCall.ToolCallId == id })
	}
	return w.recorder.usedTool(ctx, w.agent.action(call, w.spec.Dir))
}
