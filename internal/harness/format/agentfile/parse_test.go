package agentfile

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The property tests draw the same cases every time, short of -rapid.seed.
func init() { _ = flag.Set("rapid.seed", "1") }

func TestFrontMatterIsReadAsLooselyAsHarnessesReadIt(t *testing.T) {
	for matter, want := range map[string]string{
		"description: plain":                            "plain",
		"description: >\n  folded\n  lines":             "folded lines",
		"description: first\ndescription: last":         "last",
		"other: &a shared\ndescription: *a":             "shared",
		"description: Use when: asked. Example: <a>\\n": `Use when: asked. Example: <a>\n`,
		"description: [beta] reviews code":              "[beta] reviews code",
		"description: \"Quoted\" and not":               `"Quoted" and not`,
		"description: See:\n\n<example>x</example>":     "See:\n\n<example>x</example>",
		"color: @red\ndescription: |\n  a: b":           "a: b",
	} {
		file := Parse("a.md", []byte("\n--- \n"+matter+"\ntools:\n- Read\n---\n\nBody\n---\nmore\n"))
		got, tools := file.Get("description").Prose(), file.Get("tools").Texts()
		if got != want || len(tools) != 1 || file.Body != "Body\n---\nmore" || file.Err() != nil {
			t.Errorf("%q: description %q, tools %q, body %q, error %v", matter, got, tools, file.Body, file.Err())
		}
	}
}

func TestAFaultNamesItsLine(t *testing.T) {
	for content, want := range map[string]string{
		"---\nname: a\n":                         "a.md:1: the front matter never ends",
		"---\njust words\n---":                   "a.md:2: the front matter is not valid YAML",
		"---\nname: a\ntools: [Read\n---":        "a.md:3: the front matter is not valid YAML",
		"---\nname: a\ntools:\n\tbash: no\n---":  "a.md:3: the front matter is not valid YAML",
		"---\n\nname: [a]\n---":                  "a.md:3: name must be text",
		"---\nx: a: b\ntools:\n  bash: nah\n---": "a.md:4: tools.bash must be true or false",
		"---\nname: a\ntools: Read, Grep\n---":   "a.md:3: tools must be indented lines",
	} {
		file := Parse("a.md", []byte(content))
		file.Get("name").Text()
		for _, on := range file.Get("tools").Pairs() {
			on.Bool()
		}
		if err := file.Err(); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestAnyFrontMatterKeepsTheBody(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"tools", ":", " ", "\n", "\t", "[", "]", "{", "}", "&a", "*a", "- ", "\"", "|", "#", "? ", "é"})
	rapid.Check(t, func(t *rapid.T) {
		matter := strings.Join(rapid.SliceOf(pieces).Draw(t, "matter"), "")
		file := Parse("a.md", []byte("---\n"+matter+"\n---\nbody"))
		for _, value := range file.Get("tools").Pairs() {
			value.Texts()
		}
		if file.Body != "body" {
			t.Errorf("the body is %q", file.Body)
		}
	})
}
