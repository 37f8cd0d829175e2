package config

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"covey/internal/price"
)

func manual(t testing.TB) string {
	data, err := os.ReadFile("../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func documentedExample(t testing.TB) string { return firstExample(manual(t)) }

func firstExample(page string) string {
	_, rest, _ := strings.Cut(page, "```jsonc")
	example, _, _ := strings.Cut(rest, "```")
	return example
}

func TestTheManualsExampleLoads(t *testing.T) {
	same(t, newMachine(t, files{userFile: documentedExample(t)}).agent("researcher").Retries, 2)
	says(t, manual(t), price.Date)
}

// TestSchemaAgreesWithDecoderAndManual tries every key of the schema with
// values that it allows and values that it forbids.
func TestSchemaAgreesWithDecoderAndManual(t *testing.T) {
	var root map[string]any
	if err := json.Unmarshal(Schema(), &root); err != nil {
		t.Fatal(err)
	}
	m, documented, leaves := newMachine(t, nil), manual(t), 0
	incomplete := regexp.MustCompile("needs both|needs a URL|has 0 steps")
	try := func(key string, value any, valid bool) {
		raw, _ := json.Marshal(value)
		m.write(files{userFile: setting(key, string(raw))})
		_, err := m.tryLoad()
		// A lone key of a price, a webhook or a workflow is valid in itself, though it makes no whole one.
		if accepted := err == nil || incomplete.MatchString(err.Error()); accepted != valid {
			t.Errorf("%s: %s is valid: %v, but loading gives: %v", key, raw, valid, err)
		}
	}

	var walk func(key string, node map[string]any)
	walk = func(key string, node map[string]any) {
		if each, ok := node["additionalProperties"].(map[string]any); ok {
			walk(key+".any", each)
			return
		}
		if properties, ok := node["properties"].(map[string]any); ok {
			same(t, node["additionalProperties"], any(false))
			try(strings.TrimPrefix(key+".unheard_of", "."), 1, false)
			for name, property := range properties {
				if !strings.Contains(documented, "`"+name+"`") {
					t.Errorf("the manual leaves out %s.%s", key, name)
				}
				walk(strings.TrimPrefix(key+"."+name, "."), property.(map[string]any))
			}
			return
		}
		leaves++
		try(key, true, node["type"] == "boolean")
		try(key, nil, strings.Contains(fmt.Sprint(node["type"]), "null"))
		if choices, ok := node["enum"].([]any); ok {
			for _, choice := range choices {
				try(key, choice, true)
			}
			try(key, "unheard-of", false)
		}
		if minimum, ok := node["minimum"].(float64); ok {
			maximum := node["maximum"].(float64)
			try(key, minimum, true)
			try(key, maximum, true)
			try(key, minimum-1, false)
			try(key, maximum+1, false)
			try(key, minimum+0.5, strings.Contains(fmt.Sprint(node["type"]), "number"))
		}
	}
	walk("", root)
	if leaves < 40 {
		t.Errorf("the schema has only %d keys", leaves)
	}
}
