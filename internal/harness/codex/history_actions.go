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
	input, output       lazyText
	failed              bool
	// asks says that the call waits for the answer to a question.
	asks bool
}

func (a action) label() string { return harness.ToolLabel(cmp.Or(a.verb, a.tool), a.subject) }

func hasFailed(item object) bool {
	status := item.str("status")
	return status == "failed" || status == "declined" || item.number("exit_code") != 0 || string(item.get("success")) == "false"
}

// commandAction describes the arguments of a shell tool, or the item of a command that has run.
func commandAction(o object) action {
	command := func(limit int) string {
		var words []string
		for _, word := range o.get("command").list() {
			words = append(words, word.text().Head(limit))
		}
		if len(words) == 3 && (words[1] == "-lc" || words[1] == "-c") {
			return words[2]
		}
		return cmp.Or(strings.Join(words, " "), o.get("cmd").text().Head(limit), o.get("command").text().Head(limit))
	}
	return action{
		tool: commandTool, verb: "Bash", subject: command(headBytes),
		input: command, output: o.get("aggregated_output").lazyText(), failed: hasFailed(o),
	}
}

// commandItemAction describes the item of a command. One that only reads a file is named as Codex's TUI names it.
func commandItemAction(item object) action {
	a := commandAction(item)
	if parts := item.get("parsed_cmd").list(); len(parts) == 1 && parts[0].object().str("type") == "read" {
		if name := parts[0].object().str("name"); name != "" {
			a.verb, a.subject = "Read", name
		}
	}
	return a
}

// changeAction describes the item of a patch that was tried.
func (r *rollout) changeAction(item object) action {
	changes := item.object("changes")
	var paths []string
	for _, change := range changes {
		paths = append(paths, jsonscan.Text(change.name).Head(headBytes))
	}
	diff := func(limit int) string {
		var out strings.Builder
		for _, change := range changes {
			c := change.value.object()
			body := cmp.Or(c.get("unified_diff").text().Head(limit), c.get("content").text().Head(limit))
			fmt.Fprintf(&out, "%s %s\n%s\n", c.str("type"), jsonscan.Text(change.name), strings.TrimSuffix(body, "\n"))
		}
		return out.String()
	}
	a := r.editAction(paths, diff)
	a.failed = hasFailed(item)
	a.output = func(limit int) string {
		return item.get("stdout").text().Head(limit) + item.get("stderr").text().Head(limit)
	}
	return a
}

func (r *rollout) editAction(paths []string, input lazyText) action {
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

func (r *rollout) patchAction(patch lazyText) action {
	var paths []string
	for _, match := range patchedFile().FindAllStringSubmatch(patch.upTo(wrappedBytes), -1) {
		paths = append(paths, strings.TrimSpace(match[1]))
	}
	return r.editAction(paths, patch)
}

func mcpAction(item object) action {
	server, tool := item.str("server"), item.str("tool")
	a := action{
		tool: "mcp__" + server + "__" + tool, verb: server + "." + tool, subject: subjectOf(item.object("arguments")),
		input: item.get("arguments").lazyText(), output: item.object("result").get("content").lazyText(), failed: hasFailed(item),
	}
	if message := item.object("error").get("message"); message != nil {
		a.output = message.lazyText()
	}
	return a
}

// clientAction describes the item of a tool that an app server's client carries out.
func clientAction(item object) action {
	tool := item.str("tool")
	return action{
		tool: tool, verb: verbOf(tool), subject: subjectOf(item.object("arguments")),
		input: item.get("arguments").lazyText(), output: item.get("content_items").lazyText(), failed: hasFailed(item),
	}
}

func searchAction(search object) action {
	subject := subjectOf(search)
	return action{tool: "web_search", verb: "WebSearch", subject: subject, input: plain(subject)}
}

// functionAction describes a call whose arguments are JSON in a string.
func (r *rollout) functionAction(call object) action {
	name, arguments := call.str("name"), call.get("arguments").lazyText()
	// Arguments are read afresh for the whole text, since the label needs only their start.
	parsed := func(limit int) object { return value(arguments(limit)).object() }
	switch name {
	case commandTool, "shell", "shell_command", "container.exec":
		a := commandAction(parsed(wrappedBytes))
		a.input = func(limit int) string { return commandAction(parsed(limit)).input(limit) }
		return a
	case patchTool:
		return r.patchAction(arguments)
	}
	if namespace := call.str("namespace"); strings.HasPrefix(namespace, "mcp__") {
		name = strings.TrimSuffix(namespace, "__") + "__" + name
	}
	return action{verb: verbOf(name), subject: subjectOf(parsed(wrappedBytes)), input: arguments, asks: name == questionTool}
}

// customAction describes a call whose input is free text: a patch, or a script, named by the first tool that it calls.
func (r *rollout) customAction(call object) action {
	name, input := call.str("name"), call.get("input").lazyText()
	if name == patchTool {
		return r.patchAction(input)
	}
	script := input.upTo(wrappedBytes)
	_, first, _ := strings.Cut(script, "tools.")
	paren := strings.IndexByte(first, '(')
	if name != scriptTool || paren < 0 {
		return action{verb: verbOf(name), subject: script, input: input}
	}
	a := action{verb: verbOf(first[:paren]), input: input}
	argument := func(pattern *regexp.Regexp) string {
		if match := pattern.FindStringSubmatch(first[paren:min(len(first), paren+headBytes)]); match != nil {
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
func subjectOf(arguments object) string {
	if questions := arguments.get("questions").list(); len(questions) > 0 {
		first := questions[0].object()
		return cmp.Or(first.str("question"), first.str("title"))
	}
	for _, name := range []string{"task_name", "target", "pattern", "path", "file_path", "query", "url", "message", "explanation", "chars"} {
		if subject := arguments.str(name); subject != "" {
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
	if wrapper, ok := parse([]byte(output)); ok && wrapper.get("output").startsWith('"') {
		return wrapper.get("output").text().String(), failed || hasFailed(wrapper) || hasFailed(wrapper.object("metadata"))
	}
	return output, failed
}
