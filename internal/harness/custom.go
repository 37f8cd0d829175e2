package harness

import (
	"maps"
	"slices"
)

// Commands start the harnesses that a user's settings add, by name. Each is a program that speaks ACP, and its arguments.
type Commands map[string][]string

// Names returns the harnesses' names, sorted.
func (c Commands) Names() []string { return slices.Sorted(maps.Keys(c)) }

// Constructor makes the harness for one of the Commands. It starts nothing.
type Constructor func(name string, command []string) Driver

// Extend returns the built-in harnesses, followed by those that some commands add.
func (construct Constructor) Extend(builtIn []Harness, added Commands) []Harness {
	all := slices.Clip(builtIn)
	for _, name := range added.Names() {
		all = append(all, construct(name, added[name]))
	}
	return all
}
