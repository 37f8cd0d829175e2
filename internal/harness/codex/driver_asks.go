package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"covey/internal/harness"
	"covey/internal/model"
)

// openAsk is an ask of a worker that waits for its answer.
type openAsk struct {
	model.Ask
	// request is the id of the server's. It is nil for an async message.
	request  json.RawMessage
	onAnswer func(context.Context, model.Answer) error
}

func (c *conversation) raise(ask openAsk) {
	c.asks = append(c.asks, ask)
	c.emit(harness.Event{Ask: &ask.Ask})
}

func (c *conversation) withdraw(which func(openAsk) bool) {
	for _, ask := range c.asks {
		if which(ask) {
			c.emit(harness.Event{Withdrawn: ask.ID})
		}
	}
	c.asks = slices.DeleteFunc(c.asks, which)
}

// handleRequest leaves none of the server's requests without an answer or an ask.
func (c *conversation) handleRequest(ctx context.Context, message rpcMessage) error {
	if message.Method == toolRequest {
		c.handleReadCall(ctx, message)
		return nil
	}
	request, ok := parseUserRequest(message)
	switch {
	case !ok:
		return c.client.refuse(ctx, message.ID, "covey does not answer "+message.Method)
	case request.method == changeRequest && c.spec.Tools.NoEdit: // Codex cannot withhold the tool
		return c.respond(ctx, request, model.Answer{Message: "This agent may not edit files."})
	}
	c.raise(openAsk{request.ask(c.spec.Dir, c.changes[request.ItemID]), request.id, func(ctx context.Context, answer model.Answer) error {
		return c.respond(ctx, request, answer)
	}})
	return nil
}

// handleReadCall asks before a read that leaves the worker's folder, as the other harnesses do.
func (c *conversation) handleReadCall(ctx context.Context, message rpcMessage) {
	call, err := c.reader.parse(message)
	if err != nil || !call.leavesFolder() {
		c.reader.serve(ctx, call, err)
		return
	}
	c.raise(openAsk{call.ask(c.spec.Dir), message.ID, func(ctx context.Context, answer model.Answer) error {
		var refusal error
		if !answer.Allow {
			refusal = fmt.Errorf("that call was refused: %s", cmp.Or(answer.Message, "it reads outside the working directory"))
		}
		c.reader.serve(ctx, call, refusal)
		return nil
	}})
}

// raiseAsync keeps the worker from ending until the message is answered.
func (c *conversation) raiseAsync(id string, message asyncMessage) {
	// The options of a question would read as the items of a list in a result.
	if len(message.Questions) == 0 {
		c.unanswered = append(c.unanswered, message)
		c.emitResult("")
	}
	ask := asyncAsk(id, message)
	c.raise(openAsk{Ask: ask, onAnswer: func(ctx context.Context, answer model.Answer) error {
		if answer.Allow {
			c.unanswered = slices.DeleteFunc(c.unanswered, func(m asyncMessage) bool { return m.Text == message.Text })
		}
		return c.send(ctx, asyncAnswer(ask.Questions, answer))
	}})
}

func (c *conversation) answer(ctx context.Context, reply harness.Reply) error {
	i := slices.IndexFunc(c.asks, func(ask openAsk) bool { return ask.ID == reply.AskID })
	if i < 0 {
		return nil
	}
	ask := c.asks[i]
	c.asks = slices.Delete(c.asks, i, i+1)
	return ask.onAnswer(ctx, reply.Answer)
}

func (c *conversation) respond(ctx context.Context, request userRequest, answer model.Answer) error {
	if err := request.explain(ctx, c.client, answer); err != nil {
		return err
	}
	return c.client.reply(ctx, request.id, request.result(answer))
}
