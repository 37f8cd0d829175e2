package workflow

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/text"
)

// prompt fills in the step's prompt for one item.
func (s *stepRun) prompt(item string) string {
	return model.Expand(s.Prompt, func(name string) string {
		switch name {
		case model.PlaceholderTask:
			return s.Task
		case model.PlaceholderItem:
			return item
		case model.PlaceholderCarry:
			var needed []section
			for _, id := range s.Needs {
				needed = append(needed, section{id, s.carry(id)})
			}
			return joinSteps(needed)
		}
		return s.carry(name)
	})
}

// carry returns an earlier step's result within the workflow's cap, and says so to both the model and the user if it is trimmed.
func (s *stepRun) carry(stepID string) string {
	jobs := slices.Clone(s.earlier[stepID].Jobs)
	sizes, total := make([]int, len(jobs)), 0
	for i, job := range jobs {
		sizes[i] = len(job.Result)
		total += sizes[i]
	}
	if total == 0 {
		return "(This step has no result.)"
	}
	if total > s.Workflow.MaxCarry {
		share := fairShare(sizes, s.Workflow.MaxCarry)
		for i, job := range jobs {
			if sizes[i] > share {
				jobs[i].Result = fmt.Sprintf("%s\n[covey trimmed this from %d bytes]", text.Head(job.Result, share), sizes[i])
			}
		}
		s.flow.Warn(fmt.Sprintf("the result of step %s was trimmed from %s to %s bytes for step %s: max_carry sets the cap",
			stepID, text.Count(int64(total)), text.Count(int64(s.Workflow.MaxCarry)), s.ID))
	}
	return joinJobs(jobs)
}

// fairShare returns the largest size at which some sizes, each cut to it, fit in room.
func fairShare(sizes []int, room int) int {
	for i, size := range slices.Sorted(slices.Values(sizes)) {
		if share := room / (len(sizes) - i); size > share {
			return share
		}
		room -= size
	}
	return slices.Max(sizes)
}

// section is a result, and whose it is.
type section struct{ heading, body string }

func join(marker string, sections []section) string {
	parts := make([]string, len(sections))
	for i, s := range sections {
		parts[i] = marker + " " + text.Line(s.heading, titleLength) + "\n\n" + s.body
	}
	return strings.Join(parts, "\n\n")
}

func joinSteps(steps []section) string {
	if len(steps) == 1 {
		return steps[0].body
	}
	return join("#", steps)
}

func joinJobs(jobs []store.Job) string {
	if len(jobs) == 1 && jobs[0].Item == "" {
		return jobs[0].Result
	}
	items := make([]section, len(jobs))
	for i, job := range jobs {
		items[i] = section{job.Item, job.Result}
	}
	return join("##", items)
}

// items returns the item of each of the step's jobs. A step that does not fan out has one job, with none.
func (s *stepRun) items() ([]string, error) {
	if !s.FansOut() {
		return []string{""}, nil
	}
	items := slices.Clone(s.Items)
	for _, job := range s.earlier[s.ItemsFrom].Jobs {
		listed, isList := parseList(job.Result)
		if !isList {
			return nil, fmt.Errorf("the result of step %s is empty, and not a list", s.ItemsFrom)
		}
		items = append(items, listed...)
	}
	if len(items) > model.MaxItems {
		return nil, fmt.Errorf("step %s lists %d items, and a step fans out over at most %d", s.ItemsFrom, len(items), model.MaxItems)
	}
	return items, nil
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
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
		return items, true
	}
	return nil, false
}
