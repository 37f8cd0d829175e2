package v2

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/model"
)

// permissionRequest is the data of a permission.asked event.
type permissionRequest struct {
	ID     string `json:"id"`
	Action string `json:"action"`
	// Resources are the parts of a command, or the paths of an edit or a read.
	Resources []string `json:"resources"`
	Metadata  struct {
		Files []struct {
			File   string `json:"file"`
			Status string `json:"status"`
			Patch  string `json:"patch"`
		} `json:"files"`
	} `json:"metadata"`
	// Source names the tool call that waits.
	Source struct {
		MessageID string `json:"messageID"`
		ID        string `json:"id"`
	} `json:"source"`
}

// ask describes the request of a session in cwd. Only the tool call says what
// command is to run, and where; it is the zero value if it is not known.
func (r permissionRequest) ask(cwd string, call toolCall) model.Ask {
	tool, subject := record.ToolName(r.Action), strings.Join(r.Resources, ", ")
	detail := record.WholeInput(call.name, call.input)
	switch r.Action {
	case "shell":
		tool, subject = "", cmp.Or(call.input.Text("command"), subject)
	case "edit":
		detail = describeMoves(cwd, call.input.Text("patchText")) + cmp.Or(r.patch(cwd), detail)
	case "external_directory":
		tool = "Reach outside the project:"
	}
	input := r.toolInput(cwd, call)
	if string(call.input.Member("background")) == "true" {
		input.Caveats = []string{harness.CaveatBackground}
	}
	return harness.Locate(model.Ask{
		ID: r.ID, Kind: model.AskPermission, Tool: r.Action,
		Summary: harness.ToolLabel(tool, subject), Detail: cmp.Or(detail, subject), Input: input,
	}, cwd)
}

func (r permissionRequest) patch(cwd string) string {
	var patch strings.Builder
	for _, file := range r.Metadata.Files {
		if file.Status == "added" {
			file.Patch = common.DiffOfAdded(cwd, file.File, file.Patch)
		}
		patch.WriteString(file.Patch)
	}
	return patch.String()
}

// describeMoves reads them from a patch's own text, as the request does not have them.
func describeMoves(cwd, patchText string) string {
	var moves strings.Builder
	var from string
	for line := range strings.Lines(patchText) {
		switch heading, path, _ := strings.Cut(line, ":"); strings.TrimSpace(heading) {
		case "*** Update File":
			from = strings.TrimSpace(path)
		case "*** Move to":
			moves.WriteString(common.DescribeMove(cwd, from, strings.TrimSpace(path)))
		}
	}
	return moves.String()
}

// toolInput returns what a call acts on. It knows only OpenCode's own tools.
func (r permissionRequest) toolInput(cwd string, call toolCall) *model.ToolInput {
	// OpenCode reads a leading ~ as its own home folder, which is not known here.
	isKnown := func(path string) bool { return path != "~" && !strings.HasPrefix(path, "~/") }
	command, workdir, path := call.input.Text("command"), call.input.Text("workdir"), call.input.Text("path")
	hasPath := slices.Contains([]string{"read", "write", "edit", "glob", "grep"}, call.name)
	switch {
	case r.Action == "edit", r.Action == "read":
		return harness.FileInput(common.FileToolKind(r.Action), cwd, r.Resources...)
	case call.name == "shell" && isKnown(workdir):
		return harness.ShellInput(command, harness.AbsolutePath(cwd, workdir))
	case call.name == "shell":
		return harness.ShellInput(command, "")
	case r.Action == "shell":
		return harness.ShellInput("", "")
	case hasPath && isKnown(path):
		return harness.FileInput(common.FileToolKind(call.name), cwd, path)
	case hasPath, r.Action == "external_directory":
		return harness.FileInput(common.FileToolKind(call.name), cwd)
	}
	return harness.OtherInput()
}

// form holds the questions of the model, or of an MCP server.
type form struct {
	ID     string      `json:"id"`
	Title  string      `json:"title"`
	Fields []formField `json:"fields"`
}

type formField struct {
	Key   string `json:"key"`
	Type  string `json:"type"`
	Title string `json:"title"`
	// Description is the question.
	Description string `json:"description"`
	Options     []struct {
		model.Option
		Value string `json:"value"`
	} `json:"options"`
}

func (f formField) isMultiple() bool { return f.Type == "multiselect" }

func (f formField) question(formTitle string) model.Question {
	question := model.Question{Text: cmp.Or(f.Description, f.Title, formTitle), Multiple: f.isMultiple()}
	for _, option := range f.Options {
		question.Options = append(question.Options, option.Option)
	}
	return question
}

func (f form) ask() model.Ask {
	ask := model.Ask{ID: f.ID, Kind: model.AskQuestion, Tool: "question"}
	for _, field := range f.Fields {
		question := field.question(f.Title)
		ask.Summary = cmp.Or(ask.Summary, harness.Label(question.Text))
		ask.Questions = append(ask.Questions, question)
	}
	return ask
}

// value puts a reply in the field's terms. One to a multi-select may list several labels, between commas.
func (f formField) value(reply string) any {
	if !f.isMultiple() {
		return f.option(reply)
	}
	values := f.question("").Answers(reply)
	for i, label := range values {
		values[i] = f.option(label)
	}
	return values
}

// option returns the value of the option with a label, or else the label as free text.
func (f formField) option(label string) string {
	for _, option := range f.Options {
		if option.Label == label {
			return option.Value
		}
	}
	return label
}

// answerPermission never says "always", which would reach other sessions. It
// gives every rejection a message: a bare one leaves the session unfinished.
func answerPermission(ctx context.Context, c common.Client, sessionID, requestID string, answer model.Answer) error {
	body := object{"decision": "once"}
	if !answer.Allow {
		body = object{"decision": "reject", "message": cmp.Or(answer.Message, common.DefaultRefusal)}
	}
	return c.Call(ctx, http.MethodPost, sessionPath(sessionID, "/permission/"+url.PathEscape(requestID)+"/reply"), body, nil)
}

// answerForm fills in a form, or else dismisses it with a message, which lets the model go on.
func answerForm(ctx context.Context, c common.Client, sessionID string, f form, answer model.Answer) error {
	path := sessionPath(sessionID, "/form/"+url.PathEscape(f.ID))
	message := cmp.Or(answer.Message, common.NoAnswer)
	if answer.Allow && len(answer.Replies) == len(f.Fields) {
		values := object{}
		for i, field := range f.Fields {
			values[field.Key] = field.value(answer.Replies[i])
		}
		err := c.Call(ctx, http.MethodPost, path+"/reply", object{"answer": values}, nil)
		if !hasStatus(err, http.StatusBadRequest) {
			return err
		}
		message = fmt.Sprintf("The user answered in words that the form does not take: %q", answer.Replies)
	}
	return c.Call(ctx, http.MethodDelete, path+"?"+url.Values{"message": {message}}.Encode(), nil, nil)
}

// isSettled reports whether an answer failed only because its request no longer waits.
func isSettled(err error) bool {
	return hasStatus(err, http.StatusNotFound) || hasStatus(err, http.StatusConflict)
}

func hasStatus(err error, status int) bool {
	refusal, ok := errors.AsType[*common.StatusError](err)
	return ok && refusal.Status == status
}
