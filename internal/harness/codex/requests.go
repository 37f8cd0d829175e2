package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"

	"covey/internal/harness"
	"covey/internal/model"
)

// The app server's requests that are for a person.
const (
	commandRequest     = "item/commandExecution/requestApproval"
	changeRequest      = "item/fileChange/requestApproval"
	questionRequest    = "item/tool/requestUserInput"
	elicitationRequest = "mcpServer/elicitation/request"
)

// systemShell matches the shells that Codex puts around a command. A program of the same name elsewhere is the model's choice.
var systemShell = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:/usr|/usr/local|/opt/homebrew|/opt/local|/home/linuxbrew/\.linuxbrew|/run/current-system/sw|/nix/store/[^/]+)?/bin/(?:ba|z)?sh$`)
})

// unwrapCommand takes a command out of its shell and its quotes, as in /bin/bash -lc 'make test'.
func unwrapCommand(line string) string {
	words, err := shellquote.Split(line)
	if err != nil || len(words) != 3 || !systemShell().MatchString(words[0]) || words[1] != "-c" && words[1] != "-lc" {
		return line
	}
	return words[2]
}

// userRequest is a request of an app server that a person can answer through covey.
type userRequest struct {
	id     json.RawMessage
	method string

	ThreadID, TurnID, ItemID string

	Command, Cwd string
	Network      struct{ Host string } `json:"networkApprovalContext"`
	Permissions  json.RawMessage       `json:"additionalPermissions"`

	Kind, EnvironmentID, GrantRoot string

	Questions []struct {
		ID, Question string
		Options      []model.Option
	}

	ServerName, Message string
	Meta                struct {
		Kind   string          `json:"codex_approval_kind"`
		Tool   string          `json:"tool_name"`
		Params json.RawMessage `json:"tool_params"`
	} `json:"_meta"`
}

// fileChange is one file of a patch. The request to approve it names only the item that has it.
type fileChange struct {
	Path, Diff string
	Kind       struct {
		Type     string
		MovePath string `json:"move_path"`
	}
}

// unifiedDiff returns the change as a diff. Of a file that is added or deleted, Codex gives the bare text.
func (c fileChange) unifiedDiff() string {
	return harness.MarkLines(map[string]string{"add": "+", "delete": "-"}[c.Kind.Type], c.Diff)
}

// describe says what the change does to a thread in dir. Codex adds a file over one that is there, and does not say so.
func (c fileChange) describe(dir string) string {
	if c.Kind.Type == "add" {
		if diff, overwrites := harness.WriteDiff(dir, harness.AbsolutePath(dir, c.Path), c.Diff); overwrites {
			return "overwrite " + c.Path + "\n" + diff
		}
	}
	heading := c.Kind.Type + " " + c.Path
	if c.Kind.MovePath != "" {
		heading += " and move it to " + harness.MoveTarget(dir, c.Path, c.Kind.MovePath)
	}
	return heading + "\n" + c.unifiedDiff()
}

// parseUserRequest reports false for all else, including MCP servers' forms
// and requests for permissions that would outlast one call.
func parseUserRequest(message rpcMessage) (userRequest, bool) {
	r := userRequest{id: message.ID, method: message.Method}
	if message.ID == nil || json.Unmarshal(message.Params, &r) != nil {
		return r, false
	}
	switch r.method {
	case commandRequest, changeRequest:
		return r, true
	case questionRequest:
		return r, len(r.Questions) > 0
	}
	return r, r.method == elicitationRequest && r.Meta.Kind == "mcp_tool_call"
}

// askID has the turn in it because every new server counts its requests from zero.
func askID(turn string, request json.RawMessage) string { return turn + "/" + string(request) }

func (r userRequest) askID() string { return askID(r.TurnID, r.id) }

// ask puts the request in a person's terms, given the thread's folder and the changes of the request's item.
func (r userRequest) ask(dir string, changes []fileChange) model.Ask {
	ask := model.Ask{ID: r.askID(), Kind: model.AskPermission}
	switch r.method {
	case commandRequest:
		ask.Tool = commandTool
		ask.Detail = unwrapCommand(r.Command)
		ask.Summary = cmp.Or(ask.Detail, "network access to "+r.Network.Host)
		ask.Input = harness.ShellInput(ask.Detail, r.Cwd)
		ask.Input.Caveats = r.commandCaveats()
	case changeRequest:
		ask.Tool = patchTool
		ask.Summary, ask.Detail = describeChanges(dir, changes)
		ask.Input = harness.FileInput(model.ToolEdit, dir, changedPaths(changes)...)
		if r.GrantRoot != "" {
			ask.Input.Caveats = []string{"allows all writes under " + r.GrantRoot + " for the session"}
		}
	case elicitationRequest:
		ask.Tool = "mcp__" + r.ServerName + "__" + r.Meta.Tool
		ask.Summary, ask.Detail = r.Message, string(r.Meta.Params)
		ask.Input = harness.OtherInput()
	case questionRequest:
		ask.Kind, ask.Summary = model.AskQuestion, r.Questions[0].Question
		for _, q := range r.Questions {
			ask.Questions = append(ask.Questions, model.Question{Text: q.Question, Options: q.Options})
		}
	}
	ask.Summary = harness.Label(ask.Summary)
	return harness.Locate(ask, dir)
}

// commandCaveats says what sets a command apart. Leaving the sandbox does not: that is what most approvals are for.
func (r userRequest) commandCaveats() (caveats []string) {
	if r.Network.Host != "" {
		caveats = append(caveats, "with network access to "+r.Network.Host)
	}
	if extra := string(r.Permissions); extra != "" && extra != "null" {
		caveats = append(caveats, "with the permissions "+extra)
	}
	if r.Kind == "writeStdin" {
		caveats = append(caveats, "as input to a running command")
	}
	if r.EnvironmentID != "" && r.EnvironmentID != "local" {
		caveats = append(caveats, "in the environment "+r.EnvironmentID)
	}
	return caveats
}

// changedPaths has both ends of a move.
func changedPaths(changes []fileChange) (paths []string) {
	for _, c := range changes {
		paths = append(paths, c.Path, c.Kind.MovePath)
	}
	return paths
}

func describeChanges(dir string, changes []fileChange) (summary, detail string) {
	var paths []string
	var diff strings.Builder
	for _, c := range changes {
		paths = append(paths, harness.ShortPath(dir, c.Path))
		diff.WriteString(c.describe(dir))
	}
	return cmp.Or(strings.Join(paths, ", "), "change files"), diff.String()
}

// explain tells the model the reason for a refusal, which has no room for one. It goes ahead of the result.
func (r userRequest) explain(ctx context.Context, client *rpcClient, answer model.Answer) error {
	if answer.Allow || answer.Message == "" || r.method == questionRequest {
		return nil
	}
	return injectContext(ctx, client, r.ThreadID, "That call was refused: "+answer.Message)
}

// result is the reply that passes on an answer. It allows one call at most,
// and a refusal lets the turn go on. Only a question has room for a message.
func (r userRequest) result(answer model.Answer) fields {
	decision := "decline"
	if answer.Allow {
		decision = "accept"
	}
	switch r.method {
	case elicitationRequest:
		return fields{"action": decision}
	case questionRequest:
		answers := fields{}
		for i, q := range r.Questions {
			reply := answer.Message
			if answer.Allow && i < len(answer.Replies) {
				reply = answer.Replies[i]
			}
			answers[q.ID] = fields{"answers": []string{reply}}
		}
		return fields{"answers": answers}
	}
	return fields{"decision": decision}
}
