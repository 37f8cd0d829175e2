package scripted

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// anthropic is the Messages API, as Claude Code speaks it.
type anthropic struct {
	// planFile is where Claude Code has told the model to write its plan.
	planFile string
}

func (anthropic) tools(r Request) toolbox {
	texts := []string{r.System}
	for _, m := range r.Messages {
		texts = append(texts, m.Text)
	}
	return anthropic{planFile: planFile.FindString(strings.Join(texts, "\n"))}
}

var (
	claudeModel  = regexp.MustCompile(`^claude-(opus|sonnet|haiku|fable)-[4-9](-\d)?(-\d{8})?$`)
	namingPrompt = regexp.MustCompile(`Generate a concise|You are naming a coding session`)
	planFile     = regexp.MustCompile(`/\S+/plans/[\w-]+\.md`)
	// Claude Code puts these in notices of its own: what the user says during
	// a turn, and the tools that the model may load on demand.
	midTurnMessage = regexp.MustCompile(`(?s)The user sent a new message while you were working:\n(.*?)\n\nThis is how Claude Code`)
	deferredTools  = regexp.MustCompile(`The following deferred tools are (now|no longer) available.*((?:\n[\w-]+)+)`)
)

func (anthropic) shell(command string) toolCall {
	return toolCall{"Bash", object{"command": command}}
}

func (a anthropic) escalate(command string) toolCall { return a.shell(command) }

func (anthropic) subagent(description, prompt string) toolCall {
	return toolCall{"Agent", object{"description": description, "prompt": prompt, "subagent_type": "general-purpose", "run_in_background": true}}
}

func (anthropic) read(path string) toolCall {
	return toolCall{"Read", object{"file_path": path}}
}

func (anthropic) write(path, content string) toolCall {
	return toolCall{"Write", object{"file_path": path, "content": content}}
}

func (anthropic) grep(pattern string) toolCall {
	return toolCall{"Grep", object{"pattern": pattern, "output_mode": "content"}}
}

func (anthropic) question(text string, options []string) toolCall {
	question := object{"question": text, "header": "Question", "options": choices(options), "multiSelect": false}
	return toolCall{"AskUserQuestion", object{"questions": []object{question}}}
}

func (anthropic) covey(name string, arguments object) toolCall {
	return toolCall{"mcp__covey__" + name, arguments}
}

func (anthropic) decode(w http.ResponseWriter, r *http.Request) (Request, stream, error) {
	var body struct {
		Model      string
		Stream     bool
		System     content
		Tools      []struct{ Name string }
		Safeguards []struct{ Type string }
		Messages   []struct {
			Role    Role
			Content content
		}
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return Request{}, nil, err
	}
	request := Request{Session: r.Header.Get("X-Claude-Code-Session-Id"), Model: body.Model, System: body.System.String()}
	for _, tool := range body.Tools {
		if tool.Name != "DeferredToolPlaceholder" {
			request.Tools = append(request.Tools, tool.Name)
		}
	}
	var deferred []string
	for _, m := range body.Messages {
		switch m.Role {
		case Assistant:
			request.Messages = append(request.Messages, Message{Assistant, m.Content.String()})
		case User:
			request.Messages = append(request.Messages, userMessages(m.Content)...)
		default:
			request.System += "\n" + m.Content.String()
		}
		for _, b := range m.Content {
			notices := b.Text + b.Content.String()
			for _, match := range midTurnMessage.FindAllStringSubmatch(notices, -1) {
				request.Messages = append(request.Messages, Message{User, match[1]})
			}
			for _, match := range deferredTools.FindAllStringSubmatch(notices, -1) {
				names := strings.Fields(match[2])
				if match[1] == "now" {
					deferred = append(deferred, names...)
				} else {
					deferred = slices.DeleteFunc(deferred, func(name string) bool { return slices.Contains(names, name) })
				}
			}
		}
	}
	request.Tools = append(request.Tools, deferred...)
	request.Side = len(request.Tools) == 0 && namingPrompt.MatchString(request.System)
	return request, &anthropicStream{w: w, model: body.Model, streaming: body.Stream, checked: len(body.Safeguards) > 0}, nil
}

// userMessages takes apart what Claude Code joins: all that came between two replies.
func userMessages(c content) []Message {
	var messages []Message
	for _, b := range c {
		switch b.Type {
		case "text":
			messages = append(messages, Message{User, b.Text})
		case "tool_result":
			messages = append(messages, Message{ToolResult, b.Content.String()})
		}
	}
	return messages
}

func (anthropic) checkModel(name string) *apiError {
	if claudeModel.MatchString(name) {
		return nil
	}
	return &apiError{status: http.StatusNotFound, message: "model: " + name}
}

var anthropicErrors = map[int]string{
	http.StatusBadRequest:      "invalid_request_error",
	http.StatusUnauthorized:    "authentication_error",
	http.StatusForbidden:       "permission_error",
	http.StatusNotFound:        "not_found_error",
	http.StatusTooManyRequests: "rate_limit_error",
	529:                        "overloaded_error",
}

func (anthropic) errorBody(e *apiError) object {
	kind := cmp.Or(anthropicErrors[e.status], "api_error")
	return object{"type": "error", "error": object{"type": kind, "message": e.message}}
}

func (anthropic) reported(u Usage) (opening, final Usage) {
	opening = u
	opening.Output, opening.WebSearches = min(u.Output, 1), 0
	return opening, u
}

func anthropicUsage(u Usage) object {
	speed, geo := "standard", "global"
	if u.Fast {
		speed = "fast"
	}
	if u.USOnly {
		geo = "us"
	}
	return object{
		"speed":                       speed,
		"inference_geo":               geo,
		"server_tool_use":             object{"web_search_requests": u.WebSearches},
		"input_tokens":                u.Input,
		"output_tokens":               u.Output,
		"cache_read_input_tokens":     u.CacheRead,
		"cache_creation_input_tokens": u.CacheWrite5m + u.CacheWrite1h,
		"cache_creation":              object{"ephemeral_5m_input_tokens": u.CacheWrite5m, "ephemeral_1h_input_tokens": u.CacheWrite1h},
	}
}

// anthropicStream also answers in one piece, which Claude Code asks for after a stream has failed.
type anthropicStream struct {
	w         http.ResponseWriter
	id, model string
	streaming bool
	blocks    []object
	// checked says that the request asks for a verdict on the tool calls.
	checked bool
	verdict Verdict
}

func (s *anthropicStream) open(id string, u Usage) {
	s.id, s.blocks = id, []object{}
	s.event("message_start", object{"message": s.message(nil, u)})
}

func (s *anthropicStream) text(text string) {
	s.event("content_block_start", object{"index": 0, "content_block": object{"type": "text", "text": ""}})
	s.event("content_block_delta", object{"index": 0, "delta": object{"type": "text_delta", "text": text}})
	s.blocks = append(s.blocks, object{"type": "text", "text": text})
}

func (s *anthropicStream) finish(calls []toolCall, u Usage) {
	if len(s.blocks) > 0 {
		s.event("content_block_stop", object{"index": 0})
	}
	stop := "end_turn"
	for _, call := range calls {
		stop = "tool_use"
		s.toolUse(call)
	}
	s.event("message_delta", object{"delta": s.withVerdict(object{"stop_reason": stop, "stop_sequence": nil}), "usage": anthropicUsage(u)})
	s.event("message_stop", object{})
	if !s.streaming {
		writeJSON(s.w, http.StatusOK, s.withVerdict(s.message(stop, u)))
	}
}

// withVerdict adds the safety check's results to the end of a message.
func (s *anthropicStream) withVerdict(end object) object {
	if !s.checked || s.verdict == Unchecked {
		return end
	}
	result := object{"type": "evaluated", "outcome": "not_flagged"}
	if s.verdict == Dangerous {
		result = object{"type": "evaluated", "outcome": "flagged", "explanation": "The script calls this dangerous."}
	}
	uses := object{}
	for _, b := range s.blocks {
		if id, isToolUse := b["id"].(string); isToolUse {
			uses[id] = result
		}
	}
	end["safeguard_results"] = []object{{"type": "dangerous_tool_use", "status": object{"type": "available", "tool_uses": uses}}}
	return end
}

func (s *anthropicStream) toolUse(call toolCall) {
	index := len(s.blocks)
	use := object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": call.name, "input": object{}}
	s.event("content_block_start", object{"index": index, "content_block": use})
	s.event("content_block_delta", object{"index": index, "delta": object{"type": "input_json_delta", "partial_json": encode(call.input)}})
	s.event("content_block_stop", object{"index": index})
	use["input"] = call.input
	s.blocks = append(s.blocks, use)
}

func (s *anthropicStream) message(stopReason any, u Usage) object {
	return object{
		"id": s.id, "type": "message", "role": Assistant, "model": s.model, "content": s.blocks,
		"stop_reason": stopReason, "stop_sequence": nil, "usage": anthropicUsage(u),
	}
}

func (s *anthropicStream) event(name string, fields object) {
	if s.streaming {
		fields["type"] = name
		writeEvent(s.w, name, encode(fields))
	}
}
