package rule

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"covey/internal/model"
)

const (
	// maxDirs bounds the directories that a line may be in, and maxPathChecks the paths that it may name in all.
	maxDirs       = 16
	maxPathChecks = 2000
)

// shellChangers are the builtins of bash and zsh that run their arguments, or change what later commands mean.
var shellChangers = []string{
	".", "alias", "autoload", "bind", "builtin", "chdir", "command", "compgen", "complete", "coproc", "declare", "emulate", "enable",
	"eval", "exec", "export", "fc", "getopts", "hash", "jobs", "let", "local", "mapfile", "nocorrect", "noglob", "popd", "print", "pushd",
	"read", "readarray", "readonly", "repeat", "set", "setopt", "shopt", "source", "trap", "typeset", "unset", "unsetopt", "wait", "zmodload",
}

// allowCommand allows a line if some rule allows each of its commands.
func (s Set) allowCommand(allowances []model.Rule, call model.ToolInput) model.Ruling {
	commands, err := plainCommands(call.Command)
	if err != nil {
		return open(err.Error())
	}
	shell := shell{scope: s.Scope, denials: s.rules(model.PolicyDeny, model.ToolEdit, model.ToolRead)}
	if err := shell.visit(call.Dir, commands); err != nil {
		return open(err.Error())
	}
	var used []model.Rule
	for _, words := range slices.DeleteFunc(commands, isChangeOfDir) {
		rule, err := shell.findAllowance(allowances, words)
		if err != nil {
			return open(err.Error())
		}
		if rule == nil {
			return open("")
		}
		used = append(used, *rule)
	}
	if len(used) == 0 {
		return open("")
	}
	return allowed(used)
}

// shell is where the commands of one line may run.
type shell struct {
	scope Scope
	// denials are for files. No allowance covers a command that names one of those.
	denials []model.Rule
	// dirs has every directory that the line may be in at some time, since a cd may fail or end with its group.
	dirs       []string
	pathChecks int
}

func isChangeOfDir(words []word) bool { return words[0].text == "cd" }

// visit works out the directories of a line that starts in dir. A cd within the run's folder needs no rule.
func (sh *shell) visit(dir string, commands [][]word) error {
	if dir == "" {
		return errors.New("its directory is not known")
	}
	if err := sh.checkPath(dir); err != nil {
		return fmt.Errorf("its directory %w", err)
	}
	sh.dirs = []string{dir}
	for _, words := range commands {
		if !isChangeOfDir(words) {
			continue
		}
		if len(words) != 2 || words[1].expands || words[1].text == "" || strings.ContainsAny(words[1].text[:1], "-+") {
			return errors.New("its cd names no directory")
		}
		target := words[1].text
		if err := sh.checkArgument(target); err != nil {
			return err
		}
		for _, from := range sh.dirs {
			// A shell tidies the path first, unless it is set to follow links.
			tidied := filepath.Clean(join(from, target))
			if err := sh.checkPath(tidied); err != nil {
				return fmt.Errorf("%s %w", quote(target), err)
			}
			sh.dirs = addOnce(addOnce(sh.dirs, tidied), join(from, target))
		}
		if len(sh.dirs) > maxDirs {
			return errors.New("it changes its directory too often")
		}
	}
	return nil
}

// findAllowance returns the first rule that allows a command, or nil. Its error says why one that matches does not.
func (sh *shell) findAllowance(allowances []model.Rule, words []word) (_ *model.Rule, obstacle error) {
	for _, rule := range allowances {
		if p, _ := parsePattern(rule.Match); p.matches(words) {
			if obstacle = sh.checkWildcards(p, words); obstacle == nil {
				return &rule, nil
			}
		}
	}
	return nil, obstacle
}

// checkWildcards checks the words of a command that its rule does not spell out.
func (sh *shell) checkWildcards(p pattern, words []word) error {
	for _, w := range words {
		switch {
		case p.spellsOut(w):
		case changesShell(words):
			return fmt.Errorf("%s can change the shell, so its rule must have no *", quote(words[0].text))
		case !w.expands:
			if err := sh.checkArgument(w.text); err != nil {
				return err
			}
		}
	}
	return nil
}

func changesShell(words []word) bool {
	// These take a variable's name, in whose subscript a command can hide.
	if slices.Contains([]string{"printf", "test", "["}, words[0].text) {
		return slices.ContainsFunc(words[1:], func(w word) bool {
			return w.expands || strings.HasPrefix(w.text, "-v") || strings.Contains(w.text, "[")
		})
	}
	return slices.Contains(shellChangers, words[0].text)
}

// checkArgument refuses an argument of which any part, were it a path, would lead where no rule reaches.
func (sh *shell) checkArgument(argument string) error {
	for _, path := range possiblePaths(argument) {
		if strings.HasPrefix(path, "~") {
			return fmt.Errorf("%s %w", quote(argument), errOutside)
		}
		if goesBack(path) { // the command may first make a link of what it goes back from
			return fmt.Errorf(`%s has ".." after a name`, quote(argument))
		}
		for _, dir := range sh.dirs {
			if err := sh.checkPath(join(dir, path)); err != nil {
				return fmt.Errorf("%s %w", quote(argument), err)
			}
		}
	}
	return nil
}

func (sh *shell) checkPath(path string) error {
	sh.pathChecks++
	if sh.pathChecks > maxPathChecks {
		return errors.New("is one argument too many to check")
	}
	resolved, err := sh.scope.resolve(path)
	switch {
	case err != nil:
		return err
	case !sh.scope.holds(resolved):
		return errOutside
	case sh.scope.protects(path, resolved):
		return errProtected
	}
	if i := slices.IndexFunc(sh.denials, func(r model.Rule) bool { return sh.scope.denies(r, path, resolved) }); i >= 0 {
		return fmt.Errorf("falls under the denial %s", sh.denials[i])
	}
	return nil
}

// possiblePaths returns an argument and the parts of it that a program may take for a path, as in --out=PATH, -oPATH, A:PATH or @PATH.
func possiblePaths(argument string) []string {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`=:,;@<>|&()'"`, r) }
	paths := []string{argument}
	for part := range strings.FieldsFuncSeq(argument, isSeparator) {
		if part != argument {
			paths = append(paths, part)
		}
		if part[0] != '-' {
			continue
		}
		const longestCluster = 32
		for i := 2; i < min(len(part), longestCluster) && isLetterOrDigit(part[i-1]); i++ {
			paths = append(paths, part[i:])
		}
	}
	return paths
}

func isLetterOrDigit(c byte) bool { return unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) }

// goesBack reports whether a path has ".." after a name.
func goesBack(path string) bool {
	hasName := false
	for element := range strings.SplitSeq(path, "/") {
		if element == ".." && hasName {
			return true
		}
		hasName = hasName || element != "" && element != "." && element != ".."
	}
	return false
}
