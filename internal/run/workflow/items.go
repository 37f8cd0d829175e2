package workflow

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"covey/internal/model"
)

// items returns the item of each of the step's jobs. A step that does not fan out has one job, with none.
func (s *stepRun) items() ([]string, error) {
	if !s.step.FansOut() {
		return []string{""}, nil
	}
	items := slices.Clone(s.step.Items)
	parse, workflow := parseList, s.execution.stored.Workflow
	if i := workflow.Index(s.step.ItemsFrom); i >= 0 && !workflow.Steps[i].HasWorkers() {
		parse = parseOutput
	}
	for _, job := range s.earlier[s.step.ItemsFrom].Jobs {
		listed, isList := parse(job.Result)
		if !isList {
			return nil, fmt.Errorf("the result of step %s is empty, and not a list", s.step.ItemsFrom)
		}
		items = append(items, listed...)
	}
	if len(items) > model.MaxItems {
		return nil, fmt.Errorf("step %s lists %d items, and a step fans out over at most %d", s.step.ItemsFrom, len(items), model.MaxItems)
	}
	return items, nil
}

// parseOutput reads a list as programs print one: a JSON array, or else lines, of which there may be none.
func parseOutput(output string) (items []string, isList bool) {
	if strings.HasPrefix(output, "[") && json.Valid([]byte(output)) {
		return jsonList(output)
	}
	for line := range strings.Lines(output) {
		if item := strings.TrimSpace(line); item != "" {
			items = append(items, item)
		}
	}
	return items, true
}

// parseList reads a list as models write one: a JSON array, perhaps fenced; or
// else bullets or numbered entries, with what is indented under them; or else lines.
func parseList(reply string) (items []string, isList bool) {
	if items, ok := jsonList(reply); ok {
		return items, true
	}
	bullet := regexp.MustCompile(`^ ?(?:[-*+•]|\d+[.)])\s+(\S.*)`)
	var lines []string
	inItem := false
	for line := range strings.Lines(reply) {
		trimmed := strings.TrimSpace(line)
		switch entry := bullet.FindStringSubmatch(line); {
		case trimmed == "" || strings.HasPrefix(trimmed, "```"):
		case entry != nil:
			items, inItem = append(items, strings.TrimSpace(entry[1])), true
		case inItem && (line[0] == ' ' || line[0] == '\t'):
			items[len(items)-1] += "\n" + trimmed
		default:
			lines, inItem = append(lines, trimmed), false
		}
	}
	if items == nil {
		items = lines
	}
	return items, items != nil
}

// jsonList reads the first array that has lines of its own. An element that is not text is given as JSON.
func jsonList(reply string) (items []string, found bool) {
	for _, start := range regexp.MustCompile(`(?m)^ *\[`).FindAllStringIndex(reply, model.MaxItems) {
		var elements []json.RawMessage
		decoder := json.NewDecoder(strings.NewReader(reply[start[0]:]))
		if decoder.Decode(&elements) != nil {
			continue
		}
		if rest, _, _ := strings.Cut(reply[start[0]+int(decoder.InputOffset()):], "\n"); strings.TrimSpace(rest) != "" {
			continue // such as a footnote
		}
		for _, element := range elements {
			var item string
			if json.Unmarshal(element, &item) != nil {
				item = string(element)
			}
			item = strings.TrimSpace(item)
			if item != "" {
				items = append(items, item)
			}
		}
		return items, true
	}
	return nil, false
}
