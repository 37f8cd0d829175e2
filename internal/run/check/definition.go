package check

import (
	"crypto/sha256"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/sys/safefile"
)

var (
	makefiles   = []string{"Makefile", "makefile", "GNUmakefile", "*.mk"}
	npmFiles    = []string{"package.json"}
	pytestFiles = []string{"pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg", "conftest.py"}
	gradleFiles = []string{"build.gradle", "build.gradle.kts"}

	// definers has, by program, the files in its directory that say what it does.
	definers = map[string][]string{
		"make": makefiles, "gmake": makefiles, "just": {"justfile", "Justfile", ".justfile"}, "task": {"Taskfile.*"}, "rake": {"Rakefile"},
		"npm": npmFiles, "pnpm": npmFiles, "yarn": npmFiles, "bun": npmFiles, "deno": {"deno.json", "deno.jsonc"},
		"jest": {"jest.config.*"}, "vitest": {"vitest.config.*", "vite.config.*"}, "eslint": {"eslint.config.*"}, "tsc": {"tsconfig*.json"},
		"pytest": pytestFiles, "tox": {"tox.ini"}, "nox": {"noxfile.py"}, "golangci-lint": {".golangci.*"},
		"cargo": {"Cargo.toml"}, "mvn": {"pom.xml"}, "mvnw": {"pom.xml"}, "gradle": gradleFiles, "gradlew": gradleFiles,
		"ctest": {"CMakeLists.txt"}, "composer": {"composer.json"}, "mix": {"mix.exs"}, "pre-commit": {".pre-commit-config.yaml"},
	}
	// launchers run the program or the script that an argument names.
	launchers = []string{
		"sh", "bash", "zsh", "dash", "source", ".", "python", "python3", "node", "ruby", "perl",
		"env", "time", "timeout", "nice", "exec", "npx", "uv", "poetry", "bundle", "run",
	}
)

// patterns returns those of the files that define a command, which runs in dir. Both are relative to the top of a checkout.
// It reads the command line alone, and not what a script or a Makefile goes on to run.
func patterns(command, dir string) []string {
	found := []string{path.Join(dir, config.ProjectFile), config.ProjectFile}
	if len(command) > model.MaxParsedCommand {
		return found
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return found
	}
	for node := range syntax.Preorder(file) {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall || len(call.Args) == 0 {
			continue
		}
		words := literals(call.Args)
		if len(words) == 2 && words[0] == "cd" {
			dir = path.Join(dir, words[1])
			continue
		}
		for _, name := range patternsOfCall(words) {
			if !path.IsAbs(name) {
				found = append(found, path.Join(dir, name))
			}
		}
	}
	return slices.DeleteFunc(found, func(pattern string) bool { return !filepath.IsLocal(pattern) })
}

func patternsOfCall(words []string) (found []string) {
	for i, word := range words {
		switch name := path.Base(word); {
		case strings.HasPrefix(word, "-"), strings.Contains(word, "="), strings.TrimLeft(word, "0123456789smh") == "" && word != "sh":
			// an option, a variable or a duration of a launcher
		case slices.Contains(launchers, name):
		case i == 0 && !strings.Contains(word, "/"):
			return patternsOfProgram(name, words[1:])
		default:
			return append(patternsOfProgram(name, words[i+1:]), word)
		}
	}
	return nil
}

// patternsOfProgram follows the options by which build tools take another directory or file.
func patternsOfProgram(name string, args []string) (found []string) {
	names, dir := definers[name], "."
	for i := 0; names != nil && i+1 < len(args); i++ {
		switch args[i] {
		case "-C", "--directory", "--prefix", "--dir", "--cwd":
			dir = args[i+1]
		case "-f", "--file", "--config":
			names = append(slices.Clip(names), args[i+1])
		}
	}
	for _, name := range names {
		found = append(found, path.Join(dir, name))
	}
	return found
}

// literals returns words without their quotes. What a word expands is left out of it.
func literals(words []*syntax.Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		for node := range syntax.Preorder(word) {
			switch part := node.(type) {
			case *syntax.Lit:
				texts[i] += part.Value
			case *syntax.SglQuoted:
				texts[i] += part.Value
			}
		}
	}
	return texts
}

// Touched returns those of some changed files that define a command, which runs in dir. All are relative to the top of a checkout.
func Touched(command, dir string, changed []string) (touched []string) {
	all := patterns(command, dir)
	for _, file := range changed {
		matches := func(pattern string) bool {
			isMatch, _ := path.Match(pattern, file) // a name that is no pattern is compared as it is
			return isMatch || pattern == file
		}
		if slices.ContainsFunc(all, matches) {
			touched = append(touched, file)
		}
	}
	return touched
}

// maxDefinitionSize is far more than any Makefile or script has. Larger files all look alike.
const maxDefinitionSize = 4 << 20

// Definition is the files that define a check, as they were at one time. It needs no git.
type Definition map[string][sha256.Size]byte

// ReadDefinition reads the files that define a check of the work in cwd.
func ReadDefinition(c model.Check, cwd string) Definition {
	top, definition := config.CheckoutTop(cwd), Definition{}
	dir, _ := filepath.Rel(top, Dir(c, cwd)) // both are absolute
	for _, pattern := range patterns(c.Command, dir) {
		names, _ := fs.Glob(os.DirFS(top), pattern) // what is no pattern matches nothing
		for _, name := range names {
			content, _ := safefile.Read(filepath.Join(top, name), maxDefinitionSize) // an unreadable file counts as empty
			definition[name] = sha256.Sum256(content)
		}
	}
	return definition
}

// Changes returns the files that have been added, changed or deleted since an earlier definition was read.
func (d Definition) Changes(earlier Definition) []string {
	all := maps.Clone(earlier)
	maps.Copy(all, d)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return d[name] == earlier[name] })
}
