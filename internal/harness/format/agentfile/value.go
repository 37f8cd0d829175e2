package agentfile

import (
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Value is a part of the front matter. The zero Value is a key that is absent.
type Value struct {
	file *File
	key  string
	node *yaml.Node
	// skipped is how many lines of the file come before the node's line 1.
	skipped int
}

// IsSet reports whether the key is there and has a value.
func (v Value) IsSet() bool { return v.node != nil && v.node.ShortTag() != "!!null" }

// IsMap reports whether the value has keys of its own.
func (v Value) IsMap() bool { return v.node != nil && v.node.Kind == yaml.MappingNode }

// Reject records that the value is not what its key takes.
func (v Value) Reject(wanted string) {
	v.file.fail(v.skipped+v.node.Line, v.key+" must be "+wanted, "Correct the value, or remove the key.")
}

// Text returns a single value as it is written.
func (v Value) Text() string {
	if !v.IsSet() {
		return ""
	}
	if v.node.Kind != yaml.ScalarNode {
		v.Reject("text")
	}
	return strings.TrimSpace(v.node.Value)
}

// Prose returns a value that only people read, and so is never a fault.
func (v Value) Prose() string {
	if !v.IsSet() {
		return ""
	}
	return strings.TrimSpace(v.node.Value)
}

// Bool returns true or false.
func (v Value) Bool() bool {
	var b bool
	if v.IsSet() && v.node.Decode(&b) != nil {
		v.Reject("true or false")
	}
	return b
}

// Texts returns a list of single values. One value is a list of one.
func (v Value) Texts() []string {
	if !v.IsSet() {
		return nil
	}
	if v.node.Kind == yaml.ScalarNode {
		return []string{v.Text()}
	}
	texts := []string{}
	for _, item := range v.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Items returns the entries of a list.
func (v Value) Items() (items []Value) {
	if !v.IsSet() {
		return nil
	}
	if v.node.Kind != yaml.SequenceNode {
		v.Reject("a list")
		return nil
	}
	for _, item := range v.node.Content {
		items = append(items, v.child(v.key, item))
	}
	return items
}

// Pairs yields the keys of a map and their values, in the file's order.
func (v Value) Pairs() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if !v.IsMap() {
			if v.IsSet() {
				v.Reject(`indented lines of "name: value"`)
			}
			return
		}
		for pair := range slices.Chunk(v.node.Content, 2) {
			name := pair[0].Value
			if !yield(name, v.child(strings.TrimPrefix(v.key+"."+name, "."), pair[1])) {
				return
			}
		}
	}
}

func (v Value) child(key string, node *yaml.Node) Value {
	if node.Alias != nil {
		node = node.Alias
	}
	v.key, v.node = key, node
	return v
}
