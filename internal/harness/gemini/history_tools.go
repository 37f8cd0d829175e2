package gemini

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonvalue"
	"covey/internal/harness/format/transcript"
	"covey/internal/model"
)

// The tools that covey knows by name.
const (
	shellTool    = "run_shell_command"
	writeTool    = "write_file"
	editTool     = "replace"
	fetchTool    = "web_fetch"
	subagentTool = "invoke_agent"
	questionTool = "ask_user"
	planTool     = "exit_plan_mode"
)

var _ harness.ToolSource = (*Harness)(nil)

// ToolsByKind implements harness.ToolSource.
func (*Harness) ToolsByKind() map[model.ToolKind][]string {
	return map[model.ToolKind][]string{
		model.ToolShell: {shellTool},
		model.ToolEdit:  {writeTool, editTool},
		model.ToolRead:  {"read_file", "read_many_files", "list_directory", "glob", "grep_search", "search_file_content"},
		model.ToolWeb:   {fetchTool, "google_web_search"},
		model.ToolAgent: {subagentTool},
	}
}

var (
	// finalStatuses are those of a tool call that has returned.
	finalStatuses = []string{"success", "error", "cancelled"}
	// subjectArguments name what a tool acts on, the most telling first.
	subjectArguments = []string{"command", "file_path", "absolute_path", "pattern", "query", "prompt", "dir_path", "path", "name"}

	// A command that fails is recorded as a success.
	failedExit = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^Exit Code: [1-9]\d*$`) })
	// terminationReason is in the result of a subagent. GOAL means that it finished its task.
	terminationReason = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^Termination Reason: (\w+)$`) })
)

// addToolCall takes each report of a tool call. Only the conversation's latest message can start one.
func (c *chat) addToolCall(askedAt time.Time, call jsonvalue.Object, mayStart bool) {
	id, name, status := call.Str("id"), call.Str("name"), call.Str("status")
	if id == "" {
		return
	}
	at, isFinal := c.Thread.Advance(cmp.Or(call.Time("timestamp"), askedAt)), slices.Contains(finalStatuses, status)
	if !c.Thread.IsOpen(id) && mayStart && c.Thread.Turn.Open() {
		c.Thread.StartTool(askedAt, c.toolOf(call))
	}
	if !isFinal {
		return
	}
	var output jsonvalue.LazyText
	if results := call.Get("result").List(); len(results) > 0 {
		output, _ = toolOutput(results[0].Object().Object("functionResponse"))
	}
	failed := status != "success" || name == "run_shell_command" && failedExit().MatchString(output.Whole())
	c.Thread.EndTool(id, at, output, failed)
	if child := call.Str("agentId"); child != "" {
		c.links = append(c.links, harness.Link{
			Child: child, ParentStep: id, Agent: cmp.Or(call.Object("args").Str("agent_name"), name), Turn: subagentTurn(output.Head(), at),
		})
	}
	if name == "complete_task" && !failed {
		c.Thread.Reply(id+"-result", at, taskResult(call.Get("args")))
		c.Thread.SetTurn(model.TurnDone, "", at)
	}
}

func (c *chat) toolOf(call jsonvalue.Object) transcript.Tool {
	args := call.Object("args")
	tool := transcript.Tool{ID: call.Str("id"), Name: call.Str("name"), Input: call.Get("args").LazyText()}
	for _, name := range subjectArguments {
		tool.Subject = cmp.Or(tool.Subject, args.Str(name))
	}
	switch questions := args.Get("questions").List(); {
	case tool.Name == "run_shell_command":
		tool.Input = args.Get("command").LazyText()
	case tool.Name == questionTool && len(questions) > 0:
		tool.Subject, tool.Asks = questions[0].Object().Str("question"), true
	case strings.HasPrefix(tool.Subject, "/"):
		tool.Subject = harness.ShortPath(cmp.Or(c.Cwd, c.readCwd()), tool.Subject)
	}
	return tool
}

// addToolResponses reports whether a user's message holds the results of tools. They
// end the calls whose own record was never brought up to date, as when a client refused them.
func (c *chat) addToolResponses(at time.Time, content jsonvalue.Value) (found bool) {
	for _, part := range content.List() {
		response := part.Object().Object("functionResponse")
		found = found || len(response) > 0
		if id := response.Str("id"); c.Thread.IsOpen(id) {
			output, failed := toolOutput(response)
			c.Thread.EndTool(id, at, output, failed)
		}
	}
	return found
}

// toolOutput returns what a tool told the model, less the tags that mark it as untrusted.
func toolOutput(functionResponse jsonvalue.Object) (output jsonvalue.LazyText, failed bool) {
	response := functionResponse.Object("response")
	if failure := response.Get("error"); failure != nil {
		return failure.LazyText(), true
	}
	return func(limit int) string {
		text := response.Get("output").LazyText().UpTo(limit)
		return strings.TrimSuffix(strings.TrimPrefix(text, "<untrusted_context>\n"), "\n</untrusted_context>")
	}, false
}

// taskResult returns what a subagent hands back: its one text, or else all of the structure.
func taskResult(args jsonvalue.Value) jsonvalue.LazyText {
	for members := args.Object(); len(members) == 1; members = args.Object() {
		args = members[0].Value
	}
	return args.LazyText()
}

func subagentTurn(result string, at time.Time) model.Turn {
	switch match := terminationReason().FindStringSubmatch(result); {
	case match == nil:
		return model.Turn{}
	case match[1] == "GOAL":
		return model.Turn{State: model.TurnDone, Time: at}
	case match[1] == "ABORTED":
		return model.Turn{State: model.TurnInterrupted, Time: at}
	default:
		return model.Turn{State: model.TurnFailed, Reason: "it did not finish its task (" + match[1] + ")", Time: at}
	}
}
