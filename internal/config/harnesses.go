package config

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tailscale/hujson"

	"covey/internal/harness"
	"covey/internal/model"
)

// harnessName keeps a name whole in a flag's list, in AGENT@HARNESS and in a call's id.
var harnessName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z][a-z0-9_-]{0,31}$`) })

// harnessesSpec is the harnesses that the user adds.
func harnessesSpec() spec[harness.Commands] {
	const example = `Write it as { "acp": ["program", "argument"] }.`
	definition := object(field("acp", "The program that speaks the Agent Client Protocol, and its arguments.", acpCommandSpec(), wholeValue[[]string]))
	definition.schema.Required = []string{"acp"}
	return mapOf(definition.schema, func(m member, added *harness.Commands) error {
		_, isObject := m.json.(*hujson.Object)
		_, isBuiltIn := harness.Find[harness.Harness](m.src.layer.harnesses, m.name)
		switch {
		case isBuiltIn:
			return m.invalid("%s is a built-in harness", m.name).WithFix("Remove the entry, or give it another name, such as %s-acp.", m.name)
		case !harnessName().MatchString(m.name):
			return m.invalid("%q cannot be a harness's name", m.name).WithFix("Use up to 32 of a-z, 0-9, - and _, with a letter first.")
		case !isObject:
			return m.mustBe("an object").WithFix(example)
		}
		var command []string
		if err := definition.decode(m.value, &command); err != nil {
			return err
		}
		if command == nil {
			return m.invalid("%s has no command", m.key).WithFix(example)
		}
		if *added == nil {
			*added = harness.Commands{}
		}
		(*added)[m.name] = command
		m.src.layer.added = *added // for the file's agents
		return nil
	})
}

// acpCommandSpec is a program and its arguments. No shell reads them.
func acpCommandSpec() spec[[]string] {
	const example = `Write the program and each argument apart, as in ["goose", "acp"].`
	list := listOf(str[string]())
	return spec[[]string]{list.schema, func(v value, command *[]string) error {
		if _, isList := v.json.(*hujson.Array); !isList {
			return v.mustBe("a list").WithFix(example)
		}
		if err := orEmpty(list).decode(v, command); err != nil {
			return err
		}
		if len(*command) == 0 || strings.TrimSpace((*command)[0]) == "" {
			return v.invalid("%s names no program", v.key).WithFix(example)
		}
		switch program := (*command)[0]; {
		case filepath.IsAbs(program):
		case strings.Contains(program, " "):
			return v.invalid("%s has %q as its program", v.key, program).WithFix(example)
		case strings.Contains(program, "/"): // it would be whatever a project has there
			return v.invalid("%s has the relative path %q as its program", v.key, program).WithFix("Give a name on PATH, or a whole path from /.")
		}
		return nil
	}}
}

// harnessNames returns those that an agent may name.
func (l layer) harnessNames() (names []string) {
	for _, h := range l.harnesses {
		names = append(names, h.Info().Name)
	}
	return slices.Concat(names, l.added.Names())
}

// AddedHarnesses returns those of the user's settings.
func (l Loader) AddedHarnesses(env model.Env) (harness.Commands, error) {
	settings, err := l.Load(env, "")
	if err != nil {
		return nil, err
	}
	return settings.Harnesses, nil
}

// MissingProgram is the error for an added harness whose program is not found.
func MissingProgram(info harness.Info, env model.Env) *model.Error {
	problem := "is not on PATH"
	if filepath.IsAbs(info.Executable()) {
		problem = "is no executable file"
	}
	return model.Invalid("the program of %s, %q, %s", info.Name, info.Executable(), problem).
		WithFix("Install it, or mend harnesses.%s.acp in %s.", info.Name, UserFile(env))
}
