package codex

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonscan"
	"covey/internal/harness/format/jsonvalue"
)

const (
	commandTool = "exec_command"
	patchTool   = "apply_patch"

	// wrappedBytes is how much of a call's arguments or output is read to describe it.
	wrappedBytes = 64 << 10
)

// action is a tool call in a person's terms.
type action struct {
	tool, verb, subject string
	input, output       jsonvalue.LazyText
	failed              bool
	// asks says that the call waits for the answer to a question.
	asks bool
}

func (a action) label() string { return harness.ToolLabel(cmp.Or(a.verb, a.tool), a.subject) }

func hasFailed(item jsonvalue.Object) bool {
	status := item.Str("status")
	return status == "failed" || status == "declined" || item.Number("exit_code") != 0 || string(item.Get("success")) == "false"
}

// commandAction describes the arguments of a shell tool, or the item of a command that has run.
func commandAction(o jsonvalue.Object) action {
	command := func(limit int) string {
		var words []string
		for _, word := range o.Get("command").List() {
			words = append(words, word.Text().Head(limit))
		}
		if len(words) == 3 && (words[1] == "-lc" || words[1] == "-c") {
			return words[2]
		}
		return cmp.Or(strings.Join(words, " "), o.Get("cmd").Text().Head(limit), o.Get("command").Text().Head(limit))
	}
	return action{
		tool: commandTool, verb: "Bash", subject: command(jsonvalue.HeadBytes),
		input: command, output: o.Get("aggregated_output").LazyText(), failed: hasFailed(o),
	}
}

// commandItemAction describes the item of a command. One that only reads a file is named as Codex's TUI names it.
func commandItemAction(item jsonvalue.Object) action {
	a := commandAction(item)
	if parts := item.Get("parsed_cmd").List(); len(parts) == 1 && parts[0].Object().Str("type") == "read" {
		if name := parts[0].Object().Str("name"); name != "" {
			a.verb, a.subject = "Read", name
		}
	}
	return a
}

// changeAction describes the item of a patch that was tried.
func (r *rollout) changeAction(item jsonvalue.Object) action {
	changes := item.Object("changes")
	var paths []string
	for _, change := range changes {
		paths = append(paths, jsonscan.Text(change.Name).Head(jsonvalue.HeadBytes))
	}
	diff := func(limit int) string {
		var out strings.Builder
		for _, change := range changes {
			c := change.Value.Object()
			body := cmp.Or(c.Get("unified_diff").Text().Head(limit), c.Get("content").Text().Head(limit))
			fmt.Fprintf(&out, "%s %s\n%s\n", c.Str("type"), jsonscan.Text(change.Name), strings.TrimSuffix(body, "\n"))
		}
		return out.String()
	}
	a := r.editAction(paths, diff)
	a.failed = hasFailed(item)
	a.output = func(limit int) string {
		return item.Get("stdout").Text().Head(limit) + item.Get("stderr").Text().Head(limit)
	}
	return a
}

func (r *rollout) editAction(paths []string, input jsonvalue.LazyText) action {
	for i, path := range paths {
		paths[i] = harness.ShortPath(r.Cwd, path)
	}
	slices.Sort(paths)
	return action{tool: patchTool, verb: "Edit", subject: strings.Join(slices.Compact(paths), ", "), input: input}
}

var (
	patchedFile = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\*\*\* (?:Add|Update|Delete) File: ([^\n\\]+)`)
	})
	scriptCommand = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\(\s*\{\s*"?cmd"?\s*:\s*"((?:[^"\\]|\\.)*)`)
	})
	scriptQuestion = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\bquestion"?\s*:\s*"((?:[^"\\]|\\.)*)`)
	})
)

func (r *rollout) patchAction(patch jsonvalue.LazyText) action {
	var paths []string
	for _, match := range patchedFile().FindAllStringSubmatch(patch.UpTo(wrappedBytes), -1) {
		paths = append(paths, strings.TrimSpace(match[1]))
	}
	return r.editAction(paths, patch)
}

func mcpAction(item jsonvalue.Object) action {
	server, tool := item.Str("server"), item.Str("tool")
	a := action{
		tool: "mcp__" + server + "__" + tool, verb: server + "." + tool, subject: subjectOf(item.Object("arguments")),
		input: item.Get("arguments").LazyText(), output: item.Object("result").Get("content").LazyText(), failed: hasFailed(item),
	}
	if message := item.Object("error").Get("message"); message != nil {
		a.output = message.LazyText()
	}
	return a
}

// clientAction describes the item of a tool that an app server's client carries out.
func clientAction(item jsonvalue.Object) action {
	tool := item.Str("tool")
	return action{
		tool: tool, verb: verbOf(tool), subject: subjectOf(item.Object("arguments")),
		input: item.Get("arguments").LazyText(), output: item.Get("content_items").LazyText(), failed: hasFailed(item),
	}
}

func searchAction(search jsonvalue.Object) action {
	subject := subjectOf(search)
	return action{tool: "web_search", verb: "WebSearch", subject: subject, input: jsonvalue.Plain(subject)}
}

// functionAction describes a call whose arguments are JSON in a string.
func (r *rollout) functionAction(call jsonvalue.Object) action {
	name, arguments := call.Str("name"), call.Get("arguments").LazyText()
	// Arguments are read afresh for the whole text, since the label needs only their start.
	parsed := func(limit int) jsonvalue.Object { return jsonvalue.Value(arguments(limit)).Object() }
	switch name {
	case commandTool, "shell", "shell_command", "container.exec":
		a := commandAction(parsed(wrappedBytes))
		a.input = func(limit int) string { return commandAction(parsed(limit)).input(limit) }
		return a
	case patchTool:
		return r.patchAction(arguments)
	}
	if namespace := call.Str("namespace"); strings.HasPrefix(namespace, "mcp__") {
		name = strings.TrimSuffix(namespace, "__") + "__" + name
	}
	return action{verb: verbOf(name), subject: subjectOf(parsed(wrappedBytes)), input: arguments, asks: name == questionTool}
}

// customAction describes a call whose input is free text: a patch, or a script, named by the first tool that it calls.
func (r *rollout) customAction(call jsonvalue.Object) action {
	name, input := call.Str("name"), call.Get("input").LazyText()
	if name == patchTool {
		return r.patchAction(input)
	}
	script := input.UpTo(wrappedBytes)
	_, first, _ := strings.Cut(script, "tools.")
	paren := strings.IndexByte(first, '(')
	if name != scriptTool || paren < 0 {
		return action{verb: verbOf(name), subject: script, input: input}
	}
	a := action{verb: verbOf(first[:paren]), input: input}
	argument := func(pattern *regexp.Regexp) string {
		if match := pattern.FindStringSubmatch(first[paren:min(len(first), paren+jsonvalue.HeadBytes)]); match != nil {
			return jsonscan.Text(match[1]).String()
		}
		return ""
	}
	switch first[:paren] {
	case patchTool:
		return r.patchAction(input)
	case commandTool:
		a.subject = argument(scriptCommand())
	case scriptedQuestionTool:
		a.subject, a.asks = argument(scriptQuestion()), true
	}
	return a
}

var verbs = map[string]string{
	commandTool: "Bash", scriptTool: "Script", spawnTool: "Agent",
	questionTool: "Ask", scriptedQuestionTool: "Ask", asyncQuestionTool: "Ask", asyncMessageTool: "Tell the user",
	readTool: "Read", listTool: "List", searchTool: "Grep",
	"wait_agent": "Wait for agents", "update_plan": "Plan", "view_image": "View", "write_stdin": "Write to command",
}

// verbOf names a tool as labels do, mcp__github__get_issue as github.get_issue.
func verbOf(tool string) string {
	if rest, ok := strings.CutPrefix(tool, "mcp__"); ok {
		return strings.Replace(rest, "__", ".", 1)
	}
	return cmp.Or(verbs[tool], tool)
}

// subjectOf returns what a call acts on, or "" if its arguments do not say.
func subjectOf(arguments jsonvalue.Object) string {
	if questions := arguments.Get("questions").List(); len(questions) > 0 {
		first := questions[0].Object()
		return cmp.Or(first.Str("question"), first.Str("title"))
	}
	for _, name := range []string{"task_name", "target", "pattern", "path", "file_path", "query", "url", "message", "explanation", "chars"} {
		if subject := arguments.Str(name); subject != "" {
			return subject
		}
	}
	return ""
}

var (
	outputHeader = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:Script |Exit code: |Chunk ID: |Wall time|Command: )`)
	})
	failedHeader = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^(?:Script failed|(?:Exit code:|Process exited with code) -?[1-9])`)
	})
	failedOutputs = []string{"aborted", "apply_patch verification failed", "exec command rejected", "patch rejected", "unsupported call", "failed to "}
)

// unwrap takes a tool's output out of the header or the JSON in which the model was given it.
func unwrap(raw string) (output string, failed bool) {
	const headerBytes = 400
	output = raw
	if end := strings.Index(raw[:min(len(raw), headerBytes)], "\nOutput:"); end >= 0 && outputHeader().MatchString(raw[:end]) {
		output, failed = strings.TrimLeft(raw[end+len("\nOutput:"):], "\n"), failedHeader().MatchString(raw[:end])
	}
	if !strings.HasPrefix(output, "{") {
		return output, failed || slices.ContainsFunc(failedOutputs, func(start string) bool { return strings.HasPrefix(raw, start) })
	}
	if wrapper, ok := jsonvalue.Parse([]byte(output)); ok && wrapper.Get("output").StartsWith('"') {
		return wrapper.Get("output").Text().String(), failed || hasFailed(wrapper) || hasFailed(wrapper.Object("metadata"))
	}
	return output, failed
}
