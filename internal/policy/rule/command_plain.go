package rule

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"covey/internal/text"
)

// plainPunctuation means nothing to bash or zsh within a word. A tilde that does is judged as a path.
const plainPunctuation = "_-./:=,@%+^~"

// plainCommands returns all the commands of a line, in order, if it has only lists, pipes, groups
// and substitutions of commands whose words are written out. Its error says what else it has.
//
// It lists what is accepted, so syntax that it does not know is refused. So is all that
// shells read differently from each other, or from the parser.
func plainCommands(line string) ([][]word, error) {
	isHidden := func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) }
	if strings.ContainsFunc(line, isHidden) || strings.Contains(line, "\\\n") || strings.HasSuffix(line, "\\") {
		return nil, errors.New("it has a control character or a continued line")
	}
	file, ok := parse(line)
	if !ok {
		return nil, errors.New("it cannot be parsed")
	}
	var commands [][]word
	for node := range syntax.Preorder(file) {
		if err := checkPlain(node); err != nil {
			return nil, err
		}
		if call, ok := node.(*syntax.CallExpr); ok {
			commands = append(commands, readWords(call.Args))
		}
	}
	return commands, nil
}

func checkPlain(node syntax.Node) error {
	switch node := node.(type) {
	case *syntax.File, *syntax.BinaryCmd, *syntax.Subshell, *syntax.Block, *syntax.Lit:
	case *syntax.Stmt:
		if node.Background || node.Coprocess || node.Disown {
			return errors.New("it starts a background job")
		}
	case *syntax.CallExpr:
		if len(node.Assigns) > 0 {
			return errors.New("it sets a variable")
		}
		if readWord(node.Args[0]).expands {
			return errors.New("its program is not written out")
		}
	case *syntax.Word:
		return checkPlainWord(node)
	case *syntax.SglQuoted, *syntax.DblQuoted: // their word has been checked
	case *syntax.CmdSubst:
		if node.Backquotes || node.TempFile || node.ReplyVar {
			return errors.New("it has a substitution other than $(…)")
		}
	case *syntax.Redirect:
		return errors.New("it has a redirection")
	case *syntax.Comment:
		return errors.New("it has a comment")
	default:
		return errors.New("it is more than a list or a pipe of commands")
	}
	return nil
}

func checkPlainWord(node *syntax.Word) error {
	w := readWord(node)
	isSpecial := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(plainPunctuation, r)
	}
	switch {
	case isSubstitution(node.Parts):
		return nil
	case w.expands:
		return errors.New("it has a variable, or another word that the shell expands")
	case strings.ContainsFunc(w.bare, isSpecial) || strings.HasPrefix(w.text, "=") && len(w.text) > 1:
		return fmt.Errorf("the shell may expand %s", quote(w.text))
	}
	return nil
}

// isSubstitution reports whether a word is a command's output and nothing else, in quotes or not.
func isSubstitution(parts []syntax.WordPart) bool {
	if len(parts) != 1 {
		return false
	}
	if quoted, ok := parts[0].(*syntax.DblQuoted); ok {
		return !quoted.Dollar && isSubstitution(quoted.Parts)
	}
	_, ok := parts[0].(*syntax.CmdSubst)
	return ok
}

// quote puts a part of a call in a reason.
func quote(part string) string { return `"` + text.Line(part, 80) + `"` }
