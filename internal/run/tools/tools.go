// Package tools defines the tools by which an agent delegates. The MCP server
// and the OpenCode plugin both offer these definitions; the daemon carries them out.
package tools

import (
	"slices"
	"strings"

	"covey/internal/model"
)

// Variable names the environment variable that lists, between commas, the tools that a worker is offered.
const Variable = "COVEY_TOOLS"

// Tool is one tool, as a model is told of it.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Input       Schema `json:"input_schema"`
	// ReadOnly says that a call starts, stops and changes nothing.
	ReadOnly bool `json:"read_only"`

	audience audience
}

// audience is who is offered a tool.
type audience int

const (
	taskStarters audience = 1 << iota
	teamStarters
	teamMembers
)

// Schema is the part of JSON Schema that the tools need.
type Schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Items       *Schema           `json:"items,omitempty"`
	Properties  map[string]Schema `json:"properties,omitempty"`
	Required    []string          `json:"required,omitempty"`
}

type properties = map[string]Schema

func object(p properties, required ...string) Schema {
	return Schema{Type: "object", Properties: p, Required: required}
}

func words(description string, choices ...string) Schema {
	return Schema{Type: "string", Description: description, Enum: choices}
}

func number(description string) Schema { return Schema{Type: "integer", Description: description} }

func flag(description string) Schema { return Schema{Type: "boolean", Description: description} }

func list(description string) Schema {
	return Schema{Type: "array", Description: description, Items: &Schema{Type: "string"}}
}

// All returns every tool.
func All() []Tool { return slices.Concat(taskTools(), teamTools()) }

// For returns the tools to offer in an environment: all in a session of the
// user's, and in a worker only those that it was given.
func For(env model.Env) []Tool {
	given := strings.Split(env.Get(Variable), ",")
	return slices.DeleteFunc(All(), func(t Tool) bool { return env.Get(model.RunVariable) != "" && !slices.Contains(given, t.Name) })
}

// ForRecursion names the tools of a root worker with some recursion settings.
func ForRecursion(r model.Recursion) []string {
	var wanted audience
	if r.Allows(model.RecursionTasks) {
		wanted |= taskStarters
	}
	if r.Allows(model.RecursionTeams) {
		wanted |= teamStarters | teamMembers
	}
	return names(wanted)
}

// CanStartWorkers reports whether some tools let their caller start workers.
func CanStartWorkers(given []string) bool {
	return slices.Contains(given, TaskStart) || slices.Contains(given, TeamStart)
}

func names(wanted audience) (names []string) {
	for _, t := range All() {
		if t.audience&wanted != 0 {
			names = append(names, t.Name)
		}
	}
	return names
}
