package agentfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"covey/internal/model"
)

// maxFrontMatter bounds the bytes of the front matter, as it is written and with its aliases written out.
const maxFrontMatter = 64 << 10

// File is an agent file. Reading a value of the wrong type gives the zero
// value, and Err reports the first such fault.
type File struct {
	// Body is the text after the front matter.
	Body           string
	HasFrontMatter bool

	path string
	keys map[string]Value
	err  error
	// expanded is the size of the YAML so far, with its aliases written out.
	expanded int
}

// Parse reads a file, given as UTF-8 with plain line feeds.
func Parse(path string, content []byte) *File {
	f := &File{path: path, keys: map[string]Value{}, Body: strings.TrimSpace(string(content))}
	lines := strings.Split(string(content), "\n")
	isFence := func(line string) bool { return strings.TrimRightFunc(line, unicode.IsSpace) == "---" }

	start := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" }) + 1
	if start == 0 || !isFence(lines[start-1]) {
		return f
	}
	f.HasFrontMatter = true
	length := slices.IndexFunc(lines[start:], isFence)
	if length < 0 {
		f.fail(start, "the front matter never ends", "Add a line of --- after it.")
		return f
	}
	f.Body = strings.TrimSpace(strings.Join(lines[start+length+1:], "\n"))
	matter := lines[start : start+length]
	if len(strings.Join(matter, "\n")) > maxFrontMatter {
		f.failTooLarge(start + 1)
	} else if !f.addYAML(matter, start) {
		f.addLoosely(matter, start)
	}
	return f
}

// Get returns the value of a key of the front matter.
func (f *File) Get(key string) Value { return f.keys[key] }

// Err returns the first fault found in the file, as a *model.Error.
func (f *File) Err() error { return f.err }

func (f *File) fail(line int, cause, fix string) {
	if f.err == nil {
		f.err = model.Invalid("%s:%d: %s", f.path, line, cause).WithFix("%s", fix)
	}
}

func (f *File) failTooLarge(line int) {
	f.fail(line, fmt.Sprintf("the front matter is larger than %d KiB, with any aliases written out", maxFrontMatter>>10),
		"Shorten its lists, and move long text below it.")
}

// fits adds a node to the expanded size, and reports whether that is within the bound. An alias may refer to itself.
func (f *File) fits(node *yaml.Node) bool {
	f.expanded += 1 + len(node.Value)
	if f.expanded > maxFrontMatter {
		return false
	}
	if node.Alias != nil {
		return f.fits(node.Alias)
	}
	for _, child := range node.Content {
		if !f.fits(child) {
			return false
		}
	}
	return true
}

// addYAML adds the keys of lines that follow skipped others, if they are YAML.
func (f *File) addYAML(lines []string, skipped int) bool {
	var document yaml.Node
	if yaml.Unmarshal([]byte(strings.Join(lines, "\n")), &document) != nil {
		return false
	}
	if len(document.Content) == 0 {
		return true
	}
	root := Value{file: f, node: document.Content[0], skipped: skipped}
	if !root.IsMap() {
		return false
	}
	if f.fits(root.node) {
		maps.Insert(f.keys, root.Pairs())
	} else {
		f.failTooLarge(skipped + 1)
	}
	return true
}

// addLoosely reads front matter that is not YAML one key at a time. Harnesses
// accept, and even write, text with colons in it and no quotes around it.
func (f *File) addLoosely(lines []string, skipped int) {
	for len(lines) > 0 {
		length := slices.IndexFunc(lines[1:], startsKey) + 1
		if length == 0 {
			length = len(lines)
		}
		if !f.addYAML(lines[:length], skipped) {
			f.addText(strings.Join(lines[:length], "\n"), skipped+1)
		}
		lines, skipped = lines[length:], skipped+length
	}
}

// addText takes a value as it is written, unless it was meant as a list or a
// map: those hold restrictions, which must not be lost to a slip.
func (f *File) addText(entry string, line int) {
	key, text, _ := strings.Cut(strings.TrimRightFunc(entry, unicode.IsSpace), ":")
	isPlain := !strings.ContainsAny(text, "\n[{")
	if !startsKey(entry) || !isPlain && key != "description" {
		f.fail(line, "the front matter is not valid YAML from here on",
			"Indent with spaces, close every bracket, and put quotes around text with * or a colon in it.")
		return
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.TrimSpace(text), Line: line}
	f.keys[key] = Value{file: f, key: key, node: node}
}

func startsKey(line string) bool {
	key, _, ok := strings.Cut(line, ":")
	isOther := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	return ok && key != "" && !strings.ContainsFunc(key, isOther)
}
