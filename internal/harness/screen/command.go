package screen

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// Arguments returns the arguments of a program that runs by itself or under an interpreter.
// It allocates nothing for other programs.
func Arguments(argv []string, isProgram func(path string) bool) ([]string, bool) {
	if len(argv) == 0 {
		return nil, false
	}
	if isProgram(argv[0]) {
		return argv[1:], true
	}
	switch Base(argv[0]) {
	case "node", "nodejs", "bun", "sh", "bash", "dash", "zsh":
	default:
		// A process that sets its title has its whole command line in one word.
		if name, rest, ok := strings.Cut(argv[0], " "); ok && !strings.Contains(name, "/") && isProgram(name) {
			return append(strings.Fields(rest), argv[1:]...), true
		}
		return nil, false
	}
	for i := 1; i < len(argv); i++ {
		switch arg := argv[i]; {
		case arg == "-r", arg == "--require", arg == "--import", arg == "-o":
			i++
		case arg == "run", strings.HasPrefix(arg, "--"):
		case !strings.HasPrefix(arg, "-"):
			return argv[i+1:], isProgram(arg)
		case strings.Contains(arg, "c"): // what follows is code, and not a file
			return nil, false
		}
	}
	return nil, false
}

// Base returns the name of a program's file, without an extension that programs have.
func Base(path string) string {
	name := path[strings.LastIndexByte(path, '/')+1:]
	if dot := strings.LastIndexByte(name, '.'); dot > 0 {
		switch name[dot:] {
		case ".exe", ".js", ".mjs", ".cjs", ".sh":
			return name[:dot]
		}
	}
	return name
}

// Flags says which of a program's flags take values. Each field has names between spaces.
type Flags struct {
	// One take the next word, Optional take it unless it is a flag, and Many take all words up to a flag.
	One, Optional, Many string
}

// Command is a parsed command line.
type Command struct {
	// Words are the arguments before "--" that are not flags or their values.
	Words Lines
	flags map[string]string
}

// Parse reads arguments. A flag that it does not know takes no value.
func (f Flags) Parse(args []string) Command {
	command := Command{flags: map[string]string{}}
	isFlag := func(arg string) bool { return len(arg) > 1 && arg[0] == '-' }
	for len(args) > 0 && args[0] != "--" {
		arg := args[0]
		args = args[1:]
		if !isFlag(arg) {
			command.Words = append(command.Words, arg)
			continue
		}
		name, value, attached := strings.Cut(arg, "=")
		for len(name) > 2 && name[1] != '-' && !strings.Contains(name, " ") { // short flags, run together
			if f.takes(name[:2]) {
				name, value, attached = name[:2], name[2:], true
				break
			}
			command.flags[name[:2]] = ""
			name = "-" + name[2:]
		}
		if !attached && len(args) > 0 && f.takes(name) && (listed(f.One, name) || !isFlag(args[0])) {
			value, args = args[0], args[1:]
			for len(args) > 0 && !isFlag(args[0]) && listed(f.Many, name) {
				args = args[1:]
			}
		}
		command.flags[name] = value
	}
	return command
}

func (f Flags) takes(name string) bool {
	return listed(f.One, name) || listed(f.Optional, name) || listed(f.Many, name)
}

func listed(names, name string) bool {
	for candidate := range strings.FieldsSeq(names) {
		if candidate == name {
			return true
		}
	}
	return false
}

// Has reports whether one of the flags is given.
func (c Command) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { _, ok := c.flags[name]; return ok })
}

// Value returns the value of a flag that has one or more names.
func (c Command) Value(names ...string) (value string) {
	for _, name := range names {
		value = cmp.Or(value, c.flags[name])
	}
	return value
}

// UUID returns a word if it is a UUID, and nothing if it is a name or a search term.
func UUID(word string) string {
	id, err := uuid.Parse(word)
	if err != nil {
		return ""
	}
	return id.String()
}
