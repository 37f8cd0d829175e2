package copilot

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/acp"
	"covey/internal/harness/format/jsonvalue"
	"covey/internal/harness/format/transcript"
	"covey/internal/model"
)

const usageEvent = "session.usage_record"

// conversation is that of a session, or of one of its subagents.
type conversation struct {
	// Agent is the id of a subagent.
	Agent  string            `json:"agent,omitempty"`
	Thread transcript.Thread `json:"thread,omitzero"`
	// Calling is the id of the event that began a model call, until the call's usage is known.
	Calling string `json:"calling,omitempty"`
	// Recorded is the usage in the latest record.
	Recorded model.Tokens `json:"recorded,omitzero"`
}

func (c *conversation) add(e event, cwd string) {
	thread := &c.Thread
	switch e.kind {
	case "user.message":
		if !strings.HasPrefix(e.data.Str("source"), "skill") { // a skill's text, which the user never sees
			thread.Prompt(e.id, e.time, jsonvalue.Plain(acp.WithoutPreface(e.data.Get("content").LazyText().Whole())))
		}
	case "assistant.turn_start": // a turn, to Copilot, is one model call and its tools
		c.Calling = e.id
	case usageEvent:
		c.addUsage(e)
	case "assistant.message":
		c.addUnrecordedCall(e)
		thread.Reply(e.id, e.time, e.data.Get("content").LazyText())
		if len(e.data.Get("toolRequests").List()) > 0 {
			thread.SetTurn(model.TurnWorking, "", e.time)
		}
	case "assistant.turn_end":
		c.Calling = ""
		if thread.Turn.State == model.TurnReplying {
			thread.SetTurn(model.TurnDone, "", e.time)
		}
	case "tool.execution_start":
		thread.StartTool(e.time, toolOf(e, cwd))
	case "tool.execution_complete":
		output := e.data.Object("result").Get("content")
		if failure := e.data.Object("error"); len(failure) > 0 {
			output = failure.Get("message")
		}
		failed := string(e.data.Get("success")) == "false" || e.data.Object("shellExecution").Number("exitCode") != 0
		thread.EndTool(toolStepID(e), e.time, output.LazyText(), failed)
	case "session.task_complete":
		thread.Reply(e.id, e.time, e.data.Get("summary").LazyText())
		thread.SetTurn(model.TurnDone, "", e.time)
	case "session.compaction_complete":
		c.addCompaction(e)
	case "abort":
		if c.Calling != "" {
			thread.Call(model.Call{ID: callID(c.Calling), Model: thread.Model, Time: e.time, Partial: true})
		}
		c.Calling = ""
		thread.Interrupt(e.id, e.time, "")
	case "session.error":
		thread.Fail(e.id, e.time, errorText(e.data))
	case "subagent.failed":
		if c.Agent != "" {
			thread.Fail(e.id, e.time, e.data.Get("error").LazyText().Whole())
		}
	case "session.model_change":
		thread.Model = cmp.Or(e.data.Str("newModel"), thread.Model)
	}
}

// errorText begins with the HTTP status, if there was one, as most of Copilot's own messages do.
func errorText(failure jsonvalue.Object) string {
	message := harness.ErrorMessage(failure.Get("message").LazyText().Whole())
	if status := failure.Count("statusCode"); status > 0 && statusOf(message) == 0 {
		return fmt.Sprintf("%d %s", status, message)
	}
	return message
}

// statusOf returns the HTTP status that an errorText begins with, or zero.
func statusOf(text string) int {
	first, _, _ := strings.Cut(text, " ")
	if status, _ := strconv.Atoi(first); status >= 400 && status < 600 {
		return status
	}
	return 0
}

func callID(id string) string { return Name + ":" + id }

// tokensOf reads Copilot's counts, in which the cache is part of the input, and reasoning part of the output.
func tokensOf(usage jsonvalue.Object) model.Tokens {
	input := usage.Count("inputTokens")
	read := min(usage.Count("cacheReadTokens"), input)
	write := min(usage.Count("cacheWriteTokens"), input-read)
	return model.Tokens{Input: input - read - write, CacheRead: read, CacheWrite: write, Output: usage.Count("outputTokens")}
}

// addUsage keys a call by its place in its session's accounts, as well as by the provider's id, which a relay may repeat.
func (c *conversation) addUsage(e event) {
	usage, id := e.data.Object("usage"), e.id
	if account := usage.Object("accounting"); account.Str("sourceSessionId") != "" {
		id = fmt.Sprintf("%s:%d:%s", account.Str("sourceSessionId"), account.Number("sequence"), account.Str("usageId"))
	}
	c.Thread.Model = cmp.Or(usage.Str("model"), c.Thread.Model)
	c.Calling, c.Recorded = "", tokensOf(usage)
	c.Thread.Call(model.Call{ID: callID(id), Model: c.Thread.Model, Time: e.time, Tokens: c.Recorded, Partial: c.Recorded.Total() == 0})
	c.Thread.Fill(model.ContextFill{Used: c.Recorded.Total(), Size: usage.Count("maxPromptTokens")})
}

// addUnrecordedCall takes a reply with no usage record before it. Of such a call older releases keep only the output.
func (c *conversation) addUnrecordedCall(e event) {
	if c.Calling != "" {
		tokens := model.Tokens{Output: e.data.Count("outputTokens")}
		c.Thread.Call(model.Call{ID: callID(c.Calling), Model: cmp.Or(e.data.Str("model"), c.Thread.Model), Time: e.time, Tokens: tokens, Partial: true})
	}
}

// addCompaction counts the call that wrote the summary, unless a usage record has.
func (c *conversation) addCompaction(e event) {
	usage := e.data.Object("compactionTokensUsed")
	if tokens := tokensOf(usage); tokens.Total() > 0 && tokens != c.Recorded {
		c.Thread.Call(model.Call{ID: callID(e.id), Model: cmp.Or(usage.Str("model"), c.Thread.Model), Time: e.time, Tokens: tokens})
	}
	if string(e.data.Get("success")) == "true" {
		c.Thread.Compacted(e.id, e.time, e.data.Get("summaryContent").LazyText())
	}
}

func toolStepID(e event) string { return cmp.Or(e.data.Str("toolCallId"), e.id) }

// subjectArguments name what a tool acts on, the most telling first.
var subjectArguments = []string{"command", "pattern", "path", "url", "question", "description", "query", "intent", "skill"}

func toolOf(e event, cwd string) transcript.Tool {
	arguments := e.data.Object("arguments")
	tool := transcript.Tool{ID: toolStepID(e), Name: e.data.Str("toolName"), Input: e.data.Get("arguments").LazyText()}
	for _, name := range subjectArguments {
		tool.Subject = cmp.Or(tool.Subject, arguments.Str(name))
	}
	tool.Asks = tool.Name == questionTool
	if tool.Name == shellTool {
		tool.Input = arguments.Get("command").LazyText()
	} else {
		tool.Subject = harness.ShortPath(cwd, tool.Subject)
	}
	return tool
}
