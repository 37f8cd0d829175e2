package v1

import (
	"cmp"
	"encoding/json"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/model"
)

type permissionRequest struct {
	ID         string   `json:"id"`
	Permission string   `json:"permission"`
	Patterns   []string `json:"patterns"`
	Metadata   object   `json:"metadata"`
	Tool       struct {
		CallID string `json:"callID"`
	} `json:"tool"`
	// Arguments are not OpenCode's: the driver or the plugin adds them, if it has seen the call.
	Arguments *callArguments `json:"covey_arguments"`
}

// callArguments are those of a tool call that its permission request leaves out.
type callArguments struct {
	Tool     string `json:"tool"`
	Workdir  string `json:"workdir"`
	FilePath string `json:"filePath"`
}

// stringAt returns a member of an object, if it is a string.
func stringAt(o object, name string) string {
	value, _ := o[name].(string)
	return value
}

// command returns the shell command that the request is about, if any.
func (r permissionRequest) command() string {
	if r.Permission != "bash" && r.Permission != "external_directory" {
		return ""
	}
	return stringAt(r.Metadata, "command")
}

// needsArguments reports whether the request alone does not say where its call acts.
// That of a read has a path, but relative to a folder that it does not name. One to leave the project does not say what for.
func (r permissionRequest) needsArguments() bool {
	return r.command() != "" || r.Permission == "read" || r.Permission == "external_directory"
}

// toolInput returns what the call of a session in cwd acts on. It knows only OpenCode's own tools.
func (r permissionRequest) toolInput(cwd string) *model.ToolInput {
	arguments := cmp.Or(r.Arguments, new(callArguments))
	switch {
	case r.command() != "" && r.Arguments != nil:
		return harness.ShellInput(r.command(), harness.AbsolutePath(cwd, arguments.Workdir))
	case r.command() != "", r.Permission == "bash":
		return harness.ShellInput(r.command(), "")
	case r.Permission == "read":
		return harness.FileInput(model.ToolRead, cwd, arguments.FilePath)
	case r.Permission == "edit":
		return harness.FileInput(model.ToolEdit, cwd, r.files()...)
	case r.Permission == "glob", r.Permission == "grep":
		return harness.FileInput(model.ToolRead, cwd, stringAt(r.Metadata, "path"))
	case r.Permission == "external_directory":
		return harness.FileInput(common.FileToolKind(arguments.Tool), cwd, r.files()...)
	}
	return harness.OtherInput()
}

// files returns the request's one file, or all those of a patch, with both ends of a move.
func (r permissionRequest) files() (paths []string) {
	patched, isPatch := r.Metadata["files"].([]any)
	if !isPatch {
		return []string{stringAt(r.Metadata, "filepath")}
	}
	for _, entry := range patched {
		file, _ := entry.(object)
		paths = append(paths, stringAt(file, "filePath"), stringAt(file, "movePath"))
	}
	return paths
}

// patch returns the diffs of a patch's files, and nothing for any other request.
func (r permissionRequest) patch(cwd string) string {
	patched, _ := r.Metadata["files"].([]any)
	var all strings.Builder
	for _, entry := range patched {
		file, _ := entry.(object)
		diff := stringAt(file, "patch")
		if stringAt(file, "type") == "add" {
			diff = common.DiffOfAdded(cwd, stringAt(file, "filePath"), diff)
		}
		if to := stringAt(file, "movePath"); to != "" {
			all.WriteString(common.DescribeMove(cwd, stringAt(file, "filePath"), to))
		}
		all.WriteString(diff)
	}
	return all.String()
}

func (r permissionRequest) ask(cwd string) model.Ask {
	field := func(name string) string { return stringAt(r.Metadata, name) }
	tool, subject := record.ToolName(r.Permission), strings.Join(r.Patterns, ", ")
	detail := cmp.Or(r.patch(cwd), field("diff"), field("command"))
	switch r.Permission {
	case "bash":
		tool, subject = "", cmp.Or(field("command"), subject)
	case "edit":
		subject = cmp.Or(harness.ShortPath(cwd, field("filepath")), subject)
	case "external_directory":
		tool = "Reach outside the project:"
	case "doom_loop":
		tool = "Repeat the same call of"
	}
	if detail == "" && len(r.Metadata) > 0 {
		indented, _ := json.MarshalIndent(r.Metadata, "", "  ") // it came from JSON
		detail = string(indented)
	}
	return harness.Locate(model.Ask{
		ID: r.ID, Kind: model.AskPermission, Tool: r.Permission,
		Summary: harness.ToolLabel(tool, subject), Detail: cmp.Or(detail, subject), Input: r.toolInput(cwd),
	}, cwd)
}

type questionRequest struct {
	ID        string `json:"id"`
	Questions []struct {
		Question string         `json:"question"`
		Options  []model.Option `json:"options"`
		Multiple bool           `json:"multiple"`
	} `json:"questions"`
}

func (r questionRequest) ask() model.Ask {
	ask := model.Ask{ID: r.ID, Kind: model.AskQuestion, Tool: "question"}
	for _, q := range r.Questions {
		ask.Summary = cmp.Or(ask.Summary, harness.Label(q.Question))
		ask.Questions = append(ask.Questions, model.Question{Text: q.Question, Options: q.Options, Multiple: q.Multiple})
	}
	return ask
}

// replyTo puts an answer in OpenCode's terms. It never says "always", which would reach other sessions.
func replyTo(ask model.Ask, answer model.Answer) (route string, body object) {
	switch {
	case ask.Kind == model.AskQuestion:
		return "/question", object{"answers": answersTo(ask, answer)}
	case answer.Allow:
		return "/permission", object{"reply": "once"}
	}
	return "/permission", object{"reply": "reject", "message": cmp.Or(answer.Message, common.DefaultRefusal)}
}

// answersTo puts a refusal as an answer too, since to reject a question ends the turn.
func answersTo(ask model.Ask, answer model.Answer) [][]string {
	answers := make([][]string, len(ask.Questions))
	for i := range answers {
		answers[i] = []string{cmp.Or(answer.Message, common.NoAnswer)}
		if answer.Allow && i < len(answer.Replies) {
			answers[i] = ask.Questions[i].Answers(answer.Replies[i])
		}
	}
	return answers
}
