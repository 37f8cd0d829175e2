package scripted

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// chat is OpenAI's chat completions API, as OpenCode and Copilot CLI speak it.
type chat struct{ openCodeNames }

// openCodeNames are those that differ between the versions of OpenCode.
type openCodeNames struct {
	shellTool, subagentTool string
	agentKey, pathKey       string
}

func (chat) tools(r Request) toolbox {
	if r.fromCopilot {
		return copilot{}
	}
	if r.fromOpenCode2 {
		return chat{openCodeNames{"shell", "subagent", "agent", "path"}}
	}
	return chat{openCodeNames{"bash", "task", "subagent_type", "filePath"}}
}

func (c chat) shell(command string) toolCall {
	return toolCall{c.shellTool, object{"command": command}}
}

func (c chat) escalate(command string) toolCall { return c.shell(command) }

func (c chat) subagent(description, prompt string) toolCall {
	return toolCall{c.subagentTool, object{"description": description, "prompt": prompt, c.agentKey: "general"}}
}

func (c chat) read(path string) toolCall {
	return toolCall{"read", object{c.pathKey: path}}
}

func (c chat) write(path, content string) toolCall {
	return toolCall{"write", object{c.pathKey: path, "content": content}}
}

func (chat) grep(pattern string) toolCall {
	return toolCall{"grep", object{"pattern": pattern}}
}

func (chat) question(text string, options []string) toolCall {
	question := object{"question": text, "header": "Question", "options": choices(options)}
	return toolCall{"question", object{"questions": []object{question}}}
}

func (chat) covey(name string, arguments object) toolCall { return toolCall{name, arguments} }

func (chat) decode(w http.ResponseWriter, r *http.Request) (Request, stream, error) {
	var body struct {
		Model    string
		Stream   bool
		Tools    []struct{ Function struct{ Name string } }
		Messages []struct {
			Role    Role
			Content content
		}
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return Request{}, nil, err
	}
	if !body.Stream {
		return Request{}, nil, errors.New("the scripted model only streams chat completions")
	}
	// OpenCode 2 gives a child's calls its parent's X-Session-Id.
	request := Request{
		Session:       cmp.Or(r.Header.Get("X-Opencode-Session-Id"), r.Header.Get("X-Session-Id")),
		Model:         body.Model,
		fromOpenCode2: r.Header.Get("X-Opencode-Project") != "",
		fromCopilot:   r.Header.Get("X-Initiator") != "",
	}
	for _, tool := range body.Tools {
		request.Tools = append(request.Tools, tool.Function.Name)
	}
	for _, m := range body.Messages {
		if m.Role == "system" {
			request.System += m.Content.String() + "\n"
		} else {
			request.Messages = append(request.Messages, Message{m.Role, m.Content.String()})
		}
	}
	if request.fromCopilot {
		request.tidyCopilot()
	}
	request.Summed = strings.HasPrefix(request.System, "You name conversations")
	request.Side = request.Summed || strings.HasPrefix(request.System, "You are a title generator")
	return request, &chatStream{w: w, model: body.Model}, nil
}

func (chat) checkModel(name string) *apiError {
	message := fmt.Sprintf("The model `%s` does not exist or you do not have access to it.", name)
	return &apiError{status: http.StatusNotFound, message: message}
}

func (chat) errorBody(e *apiError) object {
	kind := "invalid_request_error"
	if e.status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	return object{"error": object{"type": kind, "message": e.message}}
}

// reported counts cache writes as input, since this API has no word for them.
// A turn thus counts the same toward a limit on every harness.
func (chat) reported(u Usage) (opening, final Usage) {
	return Usage{}, Usage{Input: u.Input + u.CacheWrite5m + u.CacheWrite1h, Output: u.Output, CacheRead: u.CacheRead}
}

type chatStream struct {
	w         http.ResponseWriter
	id, model string
}

func (s *chatStream) open(id string, _ Usage) {
	s.id = id
	s.chunk(object{"role": Assistant}, nil, nil)
}

func (s *chatStream) text(text string) { s.chunk(object{"content": text}, nil, nil) }

func (s *chatStream) finish(calls []toolCall, u Usage) {
	reason := "stop"
	for i, call := range calls {
		reason = "tool_calls"
		function := object{"name": call.name, "arguments": encode(call.input)}
		s.chunk(object{"tool_calls": []object{{"index": i, "id": "call_" + rand.Text(), "type": "function", "function": function}}}, nil, nil)
	}
	s.chunk(object{}, reason, object{
		"prompt_tokens":         u.Input + u.CacheRead,
		"prompt_tokens_details": object{"cached_tokens": u.CacheRead},
		"completion_tokens":     u.Output,
		// Some of the output is reasoning, so that a reader which overlooks it comes out short.
		"completion_tokens_details": object{"reasoning_tokens": u.Output / 5},
		"total_tokens":              u.Tokens().Total(),
	})
	writeEvent(s.w, "", "[DONE]")
}

func (s *chatStream) chunk(delta object, finishReason any, usage object) {
	writeEvent(s.w, "", encode(object{
		"id": s.id, "object": "chat.completion.chunk", "created": time.Now().Unix(), "model": s.model,
		"choices": []object{{"index": 0, "delta": delta, "finish_reason": finishReason}}, "usage": usage,
	}))
}
