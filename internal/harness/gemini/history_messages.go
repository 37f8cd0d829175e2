package gemini

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/acp"
	"covey/internal/harness/format/jsonvalue"
	"covey/internal/model"
)

// What Gemini CLI writes when a turn ends early.
const (
	cancelledNotice   = "Request cancelled."
	stoppedNotice     = "Agent execution stopped: "
	interruptedAnswer = "[The previous response was interrupted before it completed.]"
	apiErrorPrefix    = "[API Error: "
)

// notPrompt matches what is recorded as the user's, and starts no turn: injected context, and a command such as /help.
var notPrompt = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(<(session|hook|loaded)_context>|/[\w:-]+\s*$)`)
})

func (c *chat) addMessage(message jsonvalue.Object) error {
	if tokens := message.Object("tokens"); len(tokens) > 0 && tokens.Get("input") == nil || message.Get("usageMetadata") != nil {
		return errUnknownTokens
	}
	id, text := message.Str("id"), spokenText(message.Get("content"))
	if id == "" {
		return errUnknownRecord
	}
	at := c.Thread.Advance(message.Time("timestamp"))
	c.addCall(message)
	switch message.Str("type") {
	case "user":
		c.addUserMessage(id, at, message)
	case "gemini":
		c.addAnswer(id, at, message)
	case "info":
		c.addNotice(id, at, text.Head())
	case "error":
		if c.Thread.Begun {
			c.Thread.Fail(id, at, errorText(text.Whole()))
		}
	}
	return nil
}

func errorText(shown string) string {
	if body, found := strings.CutPrefix(shown, apiErrorPrefix); found {
		return strings.TrimSuffix(body, "]")
	}
	return shown
}

// spokenText returns a message's content, less thoughts and injected context.
func spokenText(content jsonvalue.Value) jsonvalue.LazyText {
	if !content.StartsWith('[') {
		return content.LazyText()
	}
	return func(limit int) string {
		var texts []string
		for _, value := range content.List() {
			part := value.Object()
			text := part.Get("text").Text()
			if len(text) > 0 && limit > 0 && string(part.Get("thought")) != "true" && !notPrompt().MatchString(part.Str("text")) {
				texts = append(texts, text.Head(limit))
				limit -= len(text)
			}
		}
		return strings.Join(texts, "\n")
	}
}

// addCall reports a message's model call, under the message's id. The cache is part of its input; thoughts and tool prompts are not.
func (c *chat) addCall(message jsonvalue.Object) {
	counts := message.Object("tokens")
	cached := min(counts.Count("cached"), counts.Count("input"))
	tokens := model.Tokens{
		Input:     counts.Count("input") - cached + counts.Count("tool"),
		CacheRead: cached,
		Output:    counts.Count("output") + counts.Count("thoughts"),
	}
	if id := message.Str("id"); id != "" && tokens.Total() > 0 {
		at := cmp.Or(message.Time("timestamp"), c.Thread.Updated)
		c.Thread.Call(model.Call{ID: Name + ":" + id, Model: cmp.Or(message.Str("model"), c.Thread.Model), Time: at, Tokens: tokens})
	}
}

func (c *chat) addUserMessage(id string, at time.Time, message jsonvalue.Object) {
	content := message.Get("content")
	if c.addToolResponses(at, content) {
		c.Latest = id
		return
	}
	// What the user typed is kept apart if files or a custom command were expanded in it.
	text := spokenText(content)
	if typed := message.Get("displayContent").LazyText(); typed.Head() != "" {
		text = typed
	} else if head := text.Head(); head == "" || notPrompt().MatchString(head) {
		return
	}
	if acp.HasPreface(text.Head()) {
		text = jsonvalue.Plain(acp.WithoutPreface(text.Whole()))
	}
	if c.Reopened {
		c.Held = heldPrompt{ID: id, Label: harness.Label(text.Head()), Time: at}
		c.Thread.Texts.Add(id, text, nil)
		return
	}
	c.Latest = id
	c.Thread.Prompt(id, at, text)
}

func (c *chat) addAnswer(id string, at time.Time, message jsonvalue.Object) {
	text := spokenText(message.Get("content"))
	switch {
	case c.Reopened && message.Get("model") == nil && message.Get("thoughts") == nil: // a copy
		return
	case text.Head() == interruptedAnswer:
		if c.isMidTurn() {
			c.Thread.Interrupt(id, c.Thread.Turn.Time, "")
		}
		return
	}
	isNew := id != c.Answer && !at.Before(c.AnswerAt)
	if isNew {
		c.Latest, c.Answer, c.AnswerAt = id, id, at
		c.Thread.Model = cmp.Or(message.Str("model"), c.Thread.Model)
		c.Thread.Reply(id, at, text)
	}
	if id == c.Answer {
		counts := message.Object("tokens")
		c.Thread.Fill(model.ContextFill{Used: counts.Count("input") + counts.Count("output")})
	}
	for _, call := range message.Get("toolCalls").List() {
		c.addToolCall(at, call.Object(), id == c.Latest)
	}
}

func (c *chat) addNotice(id string, at time.Time, notice string) {
	reason, isStop := strings.CutPrefix(notice, stoppedNotice)
	switch {
	case !c.Thread.Begun:
	case isStop:
		c.Thread.Interrupt(id, at, reason)
	case notice == cancelledNotice:
		c.Thread.Interrupt(id, at, "")
	}
}
