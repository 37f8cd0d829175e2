package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"covey/internal/model"
	"covey/internal/sys/jsonc"
	"covey/internal/text"
)

// value is a JSON value, and its place in a settings file.
type value struct {
	src *source
	// key is the whole path to the value, such as limits.timeout.
	key    string
	offset int
	json   hujson.ValueTrimmed
}

// member is one key of an object, and its value.
type member struct {
	name string
	value
}

// parse returns a file's top value. A file that holds only blanks and comments
// is an empty object.
func parse(src *source) (value, error) {
	// A line comment must end with a line break, which a last line may lack.
	content := src.content + "\n"
	root, err := jsonc.Parse([]byte(content))
	if deep, ok := errors.AsType[*jsonc.DepthError](err); ok {
		return value{}, model.Invalid("%s:%d: lists and objects are nested more than %d deep", src.Path, deep.Line, jsonc.MaxDepth).
			WithFix("Remove the extra brackets.")
	}
	if err != nil {
		if padded, err := jsonc.Parse([]byte(content + "{}")); err == nil && padded.StartOffset == len(content) {
			return value{src: src, json: padded.Value}, nil
		}
		return value{}, syntaxError(src, err)
	}
	return value{src: src, offset: root.StartOffset, json: root.Value}, nil
}

func syntaxError(src *source, err error) error {
	// hujson gives the place only as text.
	line := 1
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &line)
	line = min(line, strings.Count(strings.TrimRight(src.content, "\n"), "\n")+1)
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return model.Invalid("%s:%d: not valid JSON: %s", src.Path, line, text.Line(hideURLs(err.Error()), 120)).
		WithFix(`Look there and on the line before for a missing comma, bracket or straight double quote (").`)
}

func (v value) line() int { return strings.Count(v.src.content[:v.offset], "\n") + 1 }

func (v value) position() string { return fmt.Sprintf("%s:%d", v.src.Path, v.line()) }

// invalid returns an error that starts with the value's file and line.
func (v value) invalid(format string, args ...any) *model.Error {
	return model.Invalid("%s: %s", v.position(), hideURLs(fmt.Sprintf(format, args...))).At(v.key)
}

// mustBe returns the error for a value of the wrong type or size.
func (v value) mustBe(wanted string) *model.Error {
	subject := v.key
	found := "a list"
	if subject == "" {
		subject = "the file"
	}
	switch json := v.json.(type) {
	case hujson.Literal:
		found = text.Line(string(json), 60)
	case *hujson.Object:
		found = "an object"
	}
	return v.invalid("%s must be %s, not %s", subject, wanted, found)
}

// literal returns the value if it is of one of hujson's kinds.
func (v value) literal(kinds ...hujson.Kind) (hujson.Literal, bool) {
	literal, ok := v.json.(hujson.Literal)
	return literal, ok && slices.Contains(kinds, literal.Kind())
}

func (v value) isNull() bool { return v.json.Kind() == 'n' }

// members returns the keys of an object, in the file's order.
func (v value) members() ([]member, error) {
	object, ok := v.json.(*hujson.Object)
	if !ok {
		return nil, v.mustBe("an object").WithFix(`Write it as { "key": value }.`)
	}
	members := make([]member, len(object.Members))
	seen := make(map[string]int, len(object.Members))
	for i, m := range object.Members {
		name := m.Name.Value.(hujson.Literal).String()
		key := name
		if v.key != "" {
			key = v.key + "." + name
		}
		members[i] = member{name, value{src: v.src, key: key, offset: m.Name.StartOffset, json: m.Value.Value}}
		if first, twice := seen[name]; twice {
			return nil, members[i].invalid("%q is already set on line %d", key, members[first].line()).
				WithFix("Merge the two, or remove one.")
		}
		seen[name] = i
	}
	return members, nil
}
