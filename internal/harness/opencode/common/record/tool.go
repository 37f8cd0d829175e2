package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonscan"
)

// Object is a JSON object in a tool's own form, such as a call's input. It is searched, and never decoded whole.
type Object []byte

// Member returns a member as it is written, or nil.
func (o Object) Member(name string) Object {
	s := jsonscan.New(o)
	for key := range s.Members() {
		if string(key) == name {
			return s.Raw()
		}
	}
	return nil
}

// Text returns a member that is a string, or "".
func (o Object) Text(name string) string { return jsonscan.New(o.Member(name)).Text().String() }

// Number returns a member that is a number, or zero.
func (o Object) Number(name string) float64 { return jsonscan.New(o.Member(name)).Number() }

// List returns the elements of a member that is an array.
func (o Object) List(name string) (elements []Object) {
	s := jsonscan.New(o.Member(name))
	for range s.Elements() {
		elements = append(elements, s.Raw())
	}
	return elements
}

var toolNames = map[string]string{
	"apply_patch": "Patch", "bash": "Bash", "edit": "Edit", "execute": "Execute", "glob": "Glob", "grep": "Grep", "list": "List",
	"patch": "Patch", "question": "Ask", "read": "Read", "shell": "Shell", "skill": "Skill", "subagent": "Subagent", "task": "Task",
	"todowrite": "Update todos", "webfetch": "Fetch", "websearch": "Search", "write": "Write",
}

// ToolName returns what a person calls a tool.
func ToolName(tool string) string { return cmp.Or(toolNames[tool], tool) }

// ToolLabel names a tool call that was made in the directory cwd.
func ToolLabel(tool string, input Object, cwd string) string {
	return harness.ToolLabel(ToolName(tool), ToolSubject(input, cwd))
}

// subjectFields are the arguments that can name a tool call, the most telling first.
var subjectFields = []string{"command", "filePath", "pattern", "url", "query", "question", "description", "name", "path"}

// ToolSubject returns what a tool call is about.
func ToolSubject(input Object, cwd string) string {
	if questions := input.List("questions"); len(questions) > 0 {
		input = questions[0]
	}
	for _, field := range subjectFields {
		switch subject := input.Text(field); {
		case subject == "":
		case field == "filePath" || field == "path":
			return harness.ShortPath(cwd, subject)
		default:
			return subject
		}
	}
	return ""
}

// mainFields are the arguments that stand for the whole input of their tools.
var mainFields = map[string]string{
	"apply_patch": "patchText", "bash": "command", "execute": "code", "patch": "patchText", "shell": "command", "subagent": "prompt", "task": "prompt",
}

// WholeInput returns a tool call's input for a person to read.
func WholeInput(tool string, input Object) string {
	if field, has := mainFields[tool]; has && input.Text(field) != "" {
		return input.Text(field)
	}
	if tool == "write" {
		return cmp.Or(input.Text("filePath"), input.Text("path")) + "\n" + input.Text("content")
	}
	var indented bytes.Buffer
	if json.Indent(&indented, input, "", "  ") != nil || indented.Len() <= len("null") {
		return ""
	}
	return strings.ToValidUTF8(indented.String(), "\uFFFD")
}
