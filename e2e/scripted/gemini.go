package scripted

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// GeminiSessionHeader names a request's session. Gemini CLI sends no such thing by itself, but adds the headers that it is given.
const GeminiSessionHeader = "X-Scripted-Session"

// gemini is Google's generateContent API, as Gemini CLI speaks it.
type gemini struct{}

func (g gemini) tools(Request) toolbox { return g }

func (gemini) shell(command string) toolCall {
	return toolCall{"run_shell_command", object{"command": command}}
}

func (g gemini) escalate(command string) toolCall { return g.shell(command) }

func (gemini) subagent(_, prompt string) toolCall {
	return toolCall{"invoke_agent", object{"agent_name": "generalist", "prompt": prompt}}
}

func (gemini) read(path string) toolCall {
	return toolCall{"read_file", object{"file_path": path}}
}

func (gemini) write(path, content string) toolCall {
	return toolCall{"write_file", object{"file_path": path, "content": content}}
}

func (gemini) grep(pattern string) toolCall {
	return toolCall{"grep_search", object{"pattern": pattern}}
}

func (gemini) question(text string, options []string) toolCall {
	question := object{"question": text, "header": "Question", "type": "choice", "options": choices(options)}
	return toolCall{"ask_user", object{"questions": []object{question}}}
}

func (gemini) covey(name string, arguments object) toolCall {
	return toolCall{"mcp_covey_" + name, arguments}
}

// geminiContent is a message, whose parts may be texts, tool calls and tool results.
type geminiContent struct {
	Role  string
	Parts []struct {
		Text             string
		FunctionResponse *struct {
			Response struct{ Output, Error string }
		}
	}
}

func (c geminiContent) text() string {
	var texts []string
	for _, part := range c.Parts {
		if part.Text != "" {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func (c geminiContent) messages() []Message {
	if c.Role == "model" {
		return []Message{{Assistant, c.text()}}
	}
	var messages []Message
	for _, part := range c.Parts {
		if result := part.FunctionResponse; result != nil {
			messages = append(messages, Message{ToolResult, result.Response.Output + result.Response.Error})
		}
	}
	if text := c.text(); text != "" {
		messages = append(messages, Message{User, text})
	}
	return messages
}

func (gemini) decode(w http.ResponseWriter, r *http.Request) (Request, stream, error) {
	var body struct {
		SystemInstruction geminiContent
		Contents          []geminiContent
		Tools             []struct{ FunctionDeclarations []struct{ Name string } }
		GenerationConfig  struct{ ResponseJSONSchema *schema }
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return Request{}, nil, err
	}
	model, method, _ := strings.Cut(r.PathValue("call"), ":")
	request := Request{
		Session: r.Header.Get(GeminiSessionHeader), Model: model,
		System: body.SystemInstruction.text(), Side: method != "streamGenerateContent",
	}
	for _, tool := range body.Tools {
		for _, function := range tool.FunctionDeclarations {
			request.Tools = append(request.Tools, function.Name)
		}
	}
	for _, content := range body.Contents {
		request.Messages = append(request.Messages, content.messages()...)
	}
	if request.Side {
		return request, &geminiSideReply{geminiStream{w: w, model: model}, body.GenerationConfig.ResponseJSONSchema}, nil
	}
	return request, &geminiStream{w: w, model: model}, nil
}

func (gemini) checkModel(name string) *apiError {
	if strings.HasPrefix(name, "gemini-") {
		return nil
	}
	return &apiError{status: http.StatusNotFound, message: fmt.Sprintf("models/%s is not found for API version v1beta.", name)}
}

func (gemini) errorBody(e *apiError) object {
	return object{"error": object{"code": e.status, "message": e.message}}
}

// reported is as for chat completions: this API has no word for cache writes either.
func (gemini) reported(u Usage) (opening, final Usage) { return chat{}.reported(u) }

type geminiStream struct {
	w         http.ResponseWriter
	id, model string
}

func (s *geminiStream) open(id string, _ Usage) { s.id = id }

func (s *geminiStream) text(text string) {
	writeEvent(s.w, "", encode(s.chunk([]object{{"text": text}}, nil)))
}

func (s *geminiStream) finish(calls []toolCall, u Usage) {
	parts := []object{}
	for _, call := range calls {
		parts = append(parts, object{"functionCall": object{"name": call.name, "args": call.input}})
	}
	writeEvent(s.w, "", encode(s.chunk(parts, &u)))
}

// chunk is a part of a reply. The last has the usage.
func (s *geminiStream) chunk(parts []object, u *Usage) object {
	candidate := object{"index": 0, "content": object{"role": "model", "parts": parts}}
	chunk := object{"responseId": s.id, "modelVersion": s.model, "candidates": []object{candidate}}
	if u != nil {
		// Some of the output is thoughts, so that a reader which overlooks them comes out short.
		thoughts := u.Output / 5
		candidate["finishReason"] = "STOP"
		chunk["usageMetadata"] = object{
			"promptTokenCount":        u.Input + u.CacheRead,
			"cachedContentTokenCount": u.CacheRead,
			"candidatesTokenCount":    u.Output - thoughts,
			"thoughtsTokenCount":      thoughts,
			"totalTokenCount":         u.Tokens().Total(),
		}
	}
	return chunk
}

// geminiSideReply answers in one piece, and with JSON if the request has a schema, as that for routing does.
type geminiSideReply struct {
	geminiStream
	schema *schema
}

func (*geminiSideReply) text(string) {}

func (s *geminiSideReply) finish(_ []toolCall, u Usage) {
	text := Title
	if s.schema != nil {
		text = encode(s.schema.example())
	}
	writeJSON(s.w, http.StatusOK, s.chunk([]object{{"text": text}}, &u))
}

// schema is as much of a JSON schema as side calls use.
type schema struct {
	Type       string
	Enum       []any
	Properties map[string]schema
}

// example returns a value that fits.
func (s schema) example() any {
	if len(s.Enum) > 0 {
		return s.Enum[0]
	}
	switch strings.ToLower(s.Type) {
	case "object":
		fields := object{}
		for name, property := range s.Properties {
			fields[name] = property.example()
		}
		return fields
	case "array":
		return []any{}
	case "string":
		return Title
	case "boolean":
		return false
	}
	return 1
}
