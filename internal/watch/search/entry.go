package search

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

// How many bytes are kept of a prompt or a reply, and of a tool's input, which may hold whole files.
const (
	maxMessageSize = 256 << 10
	maxToolSize    = 8 << 10
)

// entry is what the index holds of a step.
type entry struct {
	runID, stepID string
	kind          model.StepKind
	time          time.Time
	text          string
	// isPreview says that the text is only the step's label, which must not replace a whole one.
	isPreview bool
}

// isIndexed reports whether a report of a step tells what was said or done. That of a tool's result has no label.
func isIndexed(step model.Step) bool { return step.Label != "" && kindWeights[step.Kind] > 0 }

// newEntry makes the entry of a step. Its whole input is empty if the harness does not have it.
func newEntry(runID string, step model.Step, input string) entry {
	e := entry{runID: runID, stepID: step.ID, kind: step.Kind, time: step.Time}
	switch input = strings.TrimSpace(input); {
	case input == "":
		e.text, e.isPreview = step.Label, true
	case step.Kind == model.StepTool:
		e.text = toolText(step.Label, input)
	default:
		e.text = text.Head(input, maxMessageSize)
	}
	return e
}

// toolText joins a call's label and its input. Of a long input it keeps the start, and the paths in the rest.
func toolText(label, input string) string {
	var arguments map[string]any
	if json.Unmarshal([]byte(input), &arguments) == nil {
		input = strings.Join(appendStrings(nil, arguments), "\n")
	}
	if len(input) > maxToolSize {
		head := text.Head(input, maxToolSize)
		input = head + "\n" + text.Head(pathsIn(input[strings.LastIndexAny(head, " \n")+1:]), maxToolSize)
	}
	tool, subject, _ := strings.Cut(strings.TrimSuffix(label, "…"), " ")
	if strings.Contains(text.Line(input, maxToolSize), subject) {
		label = tool
	}
	return strings.TrimSpace(label + "\n" + input)
}

// appendStrings appends the strings in a JSON value. Its keys are the same in every call, and escapes would spoil words.
func appendStrings(all []string, value any) []string {
	switch value := value.(type) {
	case string:
		all = append(all, value)
	case []any:
		for _, element := range value {
			all = appendStrings(all, element)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			all = appendStrings(all, value[key])
		}
	}
	return all
}

// pathsIn returns the words of a text that have a slash within them, and those that end a line as a file's name would, each once.
func pathsIn(input string) string {
	var paths []string
	seen := map[string]bool{}
	for line := range strings.Lines(input) {
		words := strings.Fields(line)
		for i, word := range words {
			isPath := strings.Contains(strings.Trim(word, "/"), "/") || i == len(words)-1 && looksLikeFileName(word)
			if isPath && !seen[word] {
				seen[word] = true
				paths = append(paths, word)
			}
		}
	}
	return strings.Join(paths, " ")
}

func looksLikeFileName(word string) bool {
	dot := strings.LastIndexByte(word, '.')
	return dot >= 0 && dot < len(word)-1 && !strings.ContainsFunc(word[dot+1:], func(r rune) bool { return classOf(r) != lower })
}
