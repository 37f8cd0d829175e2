package codex

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

const replyDelta = "item/agentMessage/delta"

// conversation turns a server's messages into events, and commands into its
// calls. Calls and steps are the follower's. It belongs to one goroutine.
type conversation struct {
	spec   harness.Spec
	thread string
	client *rpcClient
	reader *fileReader
	emit   func(harness.Event)

	// turn is the one that has the latest message.
	turn     string
	turnDone bool
	// promptAccepted says that the turn has taken up a message, which a hook can keep it from.
	promptAccepted bool
	// hookRefusal is what the latest hook to block a prompt has said.
	hookRefusal string
	quota       quota
	// unseen are the messages that no model call has seen. The first stored of them are in the thread, for the next.
	unseen []string
	stored int

	replyID string
	reply   strings.Builder
	changes map[string][]fileChange // of the patches under way, by item
	asks    []openAsk
	// unanswered are the async messages that belong in the result.
	unanswered []asyncMessage
}

func newConversation(spec harness.Spec, user settings, thread string, client *rpcClient, emit func(harness.Event)) *conversation {
	return &conversation{
		spec: spec, thread: thread, client: client, emit: emit, quota: quota{}, changes: map[string][]fileChange{},
		reader: &fileReader{client: client, dir: spec.Dir, underProfile: user.hasOwnProfile()},
	}
}

// notification has the fields of all the notifications that a conversation reads.
type notification struct {
	ThreadID, ItemID, Delta string
	RequestID               json.RawMessage
	Item                    liveItem
	Error                   turnError
	WillRetry               bool
	Turn                    struct {
		ID, Status string
		Error      turnError
	}
	Run        hookRun
	RateLimits rateLimits
}

type hookRun struct {
	EventName, Status string
	Entries           []struct{ Text string }
}

type liveItem struct {
	asyncMessage
	Type, ID, Delivery string
	Changes            []fileChange
}

func (c *conversation) isDone() bool { return c.turnDone && len(c.asks) == 0 }

func (c *conversation) begin(ctx context.Context) error {
	if parent := c.spec.Parent; c.spec.Resume == "" && parent != nil && parent.Digest != "" {
		if err := injectContext(ctx, c.client, c.thread, parent.Digest); err != nil {
			return err
		}
	}
	return c.send(ctx, c.spec.Prompt)
}

// send starts a turn, or joins the one that is under way.
func (c *conversation) send(ctx context.Context, text string) error {
	turn, err := startTurn(ctx, c.client, c.thread, text)
	c.turn, c.turnDone, c.unseen = turn, false, append(c.unseen, text)
	return err
}

// injectContext gives the model context for its next call, which no reader of the rollout takes for a prompt.
func injectContext(ctx context.Context, client *rpcClient, thread, text string) error {
	message := fields{"type": "message", "role": "user", "content": []fields{{"type": "input_text", "text": text}}}
	return client.call(ctx, "thread/inject_items", fields{"threadId": thread, "items": []fields{message}}, nil)
}

func (c *conversation) handleCommand(ctx context.Context, handleCommand harness.Command) error {
	switch {
	case handleCommand.Message != "":
		return c.send(ctx, handleCommand.Message)
	case handleCommand.Reply != nil:
		return c.answer(ctx, *handleCommand.Reply)
	}
	return nil
}

func (c *conversation) parse(message rpcMessage) (n notification, ok bool) {
	_ = json.Unmarshal(message.Params, &n) // a field of another type, in another notification, is left empty
	return n, n.ThreadID == c.thread
}

func (c *conversation) handleMessage(ctx context.Context, message rpcMessage) error {
	if message.ID != nil {
		return c.handleRequest(ctx, message)
	}
	n, ok := c.parse(message)
	if message.Method == "account/rateLimits/updated" { // which is of no thread
		c.quota.update(n.RateLimits)
		if readings := n.RateLimits.readings(time.Now()); len(readings) > 0 {
			c.emit(harness.Event{Quota: readings})
		}
	}
	if !ok {
		return nil
	}
	switch message.Method {
	case "turn/started":
		c.promptAccepted = false
	case "item/started":
		c.startItem(n.Item)
	case replyDelta:
		c.appendReply(n.ItemID, n.Delta)
	case "item/completed":
		c.completeItem(n.Item)
	case "hook/completed":
		c.completeHook(n.Run)
	case "serverRequest/resolved":
		c.withdraw(func(ask openAsk) bool { return ask.request != nil && string(ask.request) == string(n.RequestID) })
	case "error":
		if n.WillRetry {
			c.emit(harness.Event{Activity: harness.Label(harness.ErrorMessage(n.Error.Message))})
		}
	case "turn/completed":
		return c.completeTurn(n)
	}
	return nil
}

func (c *conversation) completeHook(run hookRun) {
	switch {
	case run.EventName == "preModelRequest": // Codex tells of it once all such hooks, and so the gate, have let the call go
		c.unseen, c.stored = c.unseen[c.stored:], 0
	case run.EventName == "userPromptSubmit" && (run.Status == "blocked" || run.Status == "stopped") && len(run.Entries) > 0:
		c.hookRefusal = excerpt(run.Entries[len(run.Entries)-1].Text)
	}
}

func (c *conversation) startItem(item liveItem) {
	switch item.Type {
	case "userMessage":
		c.promptAccepted, c.stored = true, min(c.stored+1, len(c.unseen))
	case "agentMessage":
		c.emit(harness.Event{Activity: "Writing"})
	case "contextCompaction":
		c.emit(harness.Event{Activity: "Compacting the conversation"})
	case "fileChange":
		c.changes[item.ID] = item.Changes
	}
}

func (c *conversation) completeItem(item liveItem) {
	delete(c.changes, item.ID)
	switch {
	case item.Type != "agentMessage":
	case len(item.Questions) > 0, item.Delivery == asyncDelivery && item.Text != "":
		c.raiseAsync(item.ID, item.asyncMessage)
	case item.Text != "":
		c.emitResult(item.Text)
	}
}

func (c *conversation) emitResult(reply string) {
	c.emit(harness.Event{Result: resultOf(c.unanswered, reply)})
}

func (c *conversation) appendReply(itemID, text string) {
	if c.replyID != itemID {
		c.replyID = itemID
		c.reply.Reset()
	}
	if text != "" && c.reply.Len() <= model.MaxResultSize {
		c.reply.WriteString(text)
		c.emitResult(c.reply.String())
	}
}

// completeTurn ends a turn. A message that came too late for it has started another.
func (c *conversation) completeTurn(n notification) error {
	c.turnDone = n.Turn.ID == c.turn
	switch {
	case n.Turn.Status == "failed":
		return n.Turn.Error.fault(c.quota.reset())
	case n.Turn.Status != "completed":
		return harness.Faultf(harness.CauseTask, "Codex ended the turn as %s", n.Turn.Status)
	case !c.promptAccepted && c.hookRefusal != "":
		return harness.Faultf(harness.CauseTask, "a UserPromptSubmit hook of Codex blocked the prompt: %s", c.hookRefusal)
	case !c.promptAccepted:
		return harness.Faultf(harness.CauseTask, "Codex dropped the prompt. Check its UserPromptSubmit hooks.")
	}
	return nil
}

// close takes the last messages of a server that is gone.
func (c *conversation) close(last []rpcMessage) {
	c.reader.wait()
	for _, message := range last {
		if n, ok := c.parse(message); ok && message.Method == replyDelta {
			c.appendReply(n.ItemID, n.Delta)
		}
	}
	c.withdraw(func(openAsk) bool { return true })
}
