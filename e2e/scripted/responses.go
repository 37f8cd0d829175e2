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

// responses is OpenAI's Responses API, as Codex speaks it to its default
// model, which reaches the shell and files by JavaScript in the tool "exec".
type responses struct {
	// readOnly says that a command must leave the sandbox to write, and may ask to.
	readOnly bool
	// noShell says that the tools for reading are covey's.
	noShell bool
	// defersQuestions says that the tool for questions is one that only scripts can call.
	defersQuestions bool
}

const (
	scriptTool = "exec"
	// maxWaitMS is how many milliseconds Codex can wait for a command, which then goes on in the background.
	maxWaitMS = 30_000
)

var (
	codexModel = regexp.MustCompile(`^gpt-\d+(\.\d+)?-[a-z]+$`)
	// scriptedTool matches the heading of a tool that scripts can call.
	scriptedTool = regexp.MustCompile("(?m)^### `(\\w+)`")
	// deferredNamespaces matches the list of namespaces whose tools scripts can call, but which a request does not describe.
	deferredNamespaces = regexp.MustCompile(`Deferred tool namespaces:(?:\n- .*)+`)
	namespaceName      = regexp.MustCompile(`\n- (\w+)`)
	notInTaskName      = regexp.MustCompile(`[^a-z0-9]+`)
)

// viaScript calls a tool from a script, which is told to outwait any approval.
func viaScript(tool string, argument any) toolCall {
	source := "// @exec: {\"yield_time_ms\": 600000}\nconst r = await tools." + tool + "(" + encode(argument) + ")\n" +
		"text(r.output ?? r.content?.[0]?.text ?? r)"
	return toolCall{scriptTool, object{"source": source}}
}

func quoted(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// tools does as a model would, given what Codex tells it of the sandbox.
func (responses) tools(r Request) toolbox {
	return responses{
		readOnly:        strings.Contains(r.System, "`sandbox_mode` is `read-only`") && strings.Contains(r.System, "require_escalated"),
		noShell:         slices.Contains(r.Tools, "read_file"),
		defersQuestions: slices.Contains(r.Tools, "message_user.*"),
	}
}

func (r responses) shell(command string) toolCall {
	if r.readOnly {
		return r.escalate(command)
	}
	return sandboxed(command)
}

func sandboxed(command string) toolCall {
	return viaScript("exec_command", object{"cmd": command, "yield_time_ms": maxWaitMS})
}

func (responses) escalate(command string) toolCall { return escalated(object{"cmd": command}) }

func escalated(call object) toolCall {
	call["yield_time_ms"], call["sandbox_permissions"], call["justification"] = maxWaitMS, "require_escalated", "Leave the sandbox?"
	return viaScript("exec_command", call)
}

func (responses) subagent(description, prompt string) toolCall {
	name := notInTaskName.ReplaceAllString(strings.ToLower(description), "_")
	return toolCall{"collaboration.spawn_agent", object{"task_name": name, "message": prompt, "fork_turns": "none"}}
}

func (r responses) read(path string) toolCall {
	if r.noShell {
		return viaScript("read_file", object{"path": path})
	}
	return sandboxed("cat -- " + quoted(path))
}

func (responses) write(path, content string) toolCall {
	lines := "+" + strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n+")
	return viaScript("apply_patch", "*** Begin Patch\n*** Add File: "+path+"\n"+lines+"\n*** End Patch")
}

func (r responses) grep(pattern string) toolCall {
	if r.noShell {
		return viaScript("search_files", object{"pattern": pattern})
	}
	return sandboxed("grep -rnE -e " + quoted(pattern) + " .")
}

// question works only in Plan mode, and in a worker.
func (r responses) question(text string, options []string) toolCall {
	question := object{"id": "choice", "question": text, "header": "Question", "options": choices(options)}
	arguments := object{"questions": []object{question}}
	if r.defersQuestions {
		return viaScript("message_user__request_user_input", arguments)
	}
	return toolCall{"request_user_input", arguments}
}

func (responses) covey(name string, arguments object) toolCall {
	return viaScript("mcp__covey__"+name, arguments)
}

// responsesTool is a tool, or a namespace of them.
type responsesTool struct {
	Type, Name, Description string
	Tools                   []responsesTool
}

func toolNames(prefix string, tools []responsesTool) (names []string) {
	for _, tool := range tools {
		switch {
		case tool.Tools == nil:
			names = append(names, prefix+cmp.Or(tool.Name, tool.Type))
			if tool.Name == scriptTool {
				for _, heading := range scriptedTool.FindAllStringSubmatch(tool.Description, -1) {
					names = append(names, heading[1])
				}
			}
		case tool.Name == "functions":
			names = append(names, toolNames("", tool.Tools)...)
		default:
			names = append(names, toolNames(tool.Name+".", tool.Tools)...)
		}
	}
	return names
}

// deferredNames gives a name such as "goals.*" for each deferred namespace in some instructions.
func deferredNames(instructions string) (names []string) {
	for _, name := range namespaceName.FindAllStringSubmatch(deferredNamespaces.FindString(instructions), -1) {
		names = append(names, name[1]+".*")
	}
	return names
}

type responsesItem struct {
	Type            string
	Role            Role
	Content, Output content
	Tools           []responsesTool
}

func (responses) decode(w http.ResponseWriter, r *http.Request) (Request, stream, error) {
	var body struct {
		Model, Instructions string
		Input               []responsesItem
		Tools               []responsesTool
		Text                struct {
			Format struct{ Schema struct{ Properties object } }
		}
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return Request{}, nil, err
	}
	request := Request{Session: r.Header.Get("Thread-Id"), Model: body.Model, System: body.Instructions, Tools: toolNames("", body.Tools)}
	for _, item := range body.Input {
		item.addTo(&request)
	}
	fields := body.Text.Format.Schema.Properties
	request.Side = len(fields) == 1 && fields["title"] != nil
	return request, &responsesStream{w: w, isTitle: request.Side}, nil
}

func (item responsesItem) addTo(r *Request) {
	text := item.Content.String()
	switch last := len(r.Messages) - 1; {
	case item.Role == User, item.Type == "agent_message":
		r.Messages = append(r.Messages, Message{User, text})
	case strings.HasSuffix(item.Type, "_call_output"):
		r.Messages = append(r.Messages, Message{ToolResult, item.Output.String()})
	case item.Role != Assistant && !strings.HasSuffix(item.Type, "_call"):
		r.System += text + "\n"
		r.Tools = slices.Concat(r.Tools, toolNames("", item.Tools), deferredNames(text))
	case last >= 0 && r.Messages[last].Role == Assistant: // one reply comes back as several items
		r.Messages[last].Text += text
	default:
		r.Messages = append(r.Messages, Message{Assistant, text})
	}
}

func (responses) checkModel(name string) *apiError {
	if codexModel.MatchString(name) {
		return nil
	}
	return chat{}.checkModel(name)
}

func (responses) errorBody(e *apiError) object { return chat{}.errorBody(e) }

func (responses) reported(u Usage) (opening, final Usage) { return chat{}.reported(u) }

type responsesStream struct {
	w       http.ResponseWriter
	id      string
	isTitle bool // the reply is a title, which Codex wants as JSON
	message object
}

func (s *responsesStream) open(id string, _ Usage) {
	s.id = id
	s.event("created", object{"response": object{"id": id}})
}

func (s *responsesStream) text(text string) {
	if s.isTitle {
		text = encode(object{"title": text})
	}
	s.message = object{"type": "message", "role": Assistant, "id": s.id, "content": []object{}}
	s.event("output_item.added", object{"item": s.message})
	s.event("output_text.delta", object{"item_id": s.id, "delta": text})
	s.message["content"] = []object{{"type": "output_text", "text": text}}
}

func (s *responsesStream) finish(calls []toolCall, u Usage) {
	if s.message != nil {
		s.event("output_item.done", object{"item": s.message})
	}
	for _, call := range calls {
		s.event("output_item.done", object{"item": callItem(call)})
	}
	s.event("completed", object{"response": object{"id": s.id, "usage": object{
		"input_tokens":          u.Input + u.CacheRead,
		"input_tokens_details":  object{"cached_tokens": u.CacheRead},
		"output_tokens":         u.Output,
		"output_tokens_details": object{"reasoning_tokens": u.Output / 5},
		"total_tokens":          u.Tokens().Total(),
	}}})
}

func callItem(call toolCall) object {
	id := "call_" + rand.Text()
	if call.name == scriptTool {
		return object{"type": "custom_tool_call", "call_id": id, "name": call.name, "input": call.input["source"]}
	}
	item := object{"type": "function_call", "call_id": id, "name": call.name, "arguments": encode(call.input)}
	if namespace, name, ok := strings.Cut(call.name, "."); ok {
		item["namespace"], item["name"] = namespace, name
	}
	return item
}

func (s *responsesStream) event(name string, fields object) {
	fields["type"] = "response." + name
	writeEvent(s.w, "response."+name, encode(fields))
}
