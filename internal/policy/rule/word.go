package rule

import (
	"slices"
	"strings"

	"covey/internal/model"

	"mvdan.cc/sh/v3/syntax"
)

// parse reads a command line as bash does.
func parse(command string) (*syntax.File, bool) {
	if len(command) > model.MaxParsedCommand {
		return nil, false
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(command), "")
	return file, err == nil
}

// word is one word of a command.
type word struct {
	// text is without its quotes.
	text string
	// bare has those of its characters that no quote or backslash shields.
	bare string
	// expands says that it has a variable or a substitution, which text leaves out.
	expands bool
}

func readWords(words []*syntax.Word) []word {
	read := make([]word, len(words))
	for i, w := range words {
		read[i] = readWord(w)
	}
	return read
}

func readWord(w *syntax.Word) word {
	var text, bare strings.Builder
	expands := false
	for _, part := range w.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			unescape(part.Value, func(byte) bool { return true }, &text, &bare)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
			expands = expands || part.Dollar
		case *syntax.DblQuoted:
			expands = expands || part.Dollar
			for _, inner := range part.Parts {
				if literal, ok := inner.(*syntax.Lit); ok {
					unescape(literal.Value, isSpecialInQuotes, &text, new(strings.Builder))
				} else {
					expands = true
				}
			}
		default:
			expands = true
		}
	}
	return word{text.String(), bare.String(), expands}
}

func isSpecialInQuotes(c byte) bool { return strings.IndexByte("$`\"\\", c) >= 0 }

// unescape adds a literal to text, and to bare those of its characters that no backslash shields.
func unescape(literal string, canEscape func(byte) bool, text, bare *strings.Builder) {
	for i := 0; i < len(literal); i++ {
		if literal[i] == '\\' && i+1 < len(literal) && canEscape(literal[i+1]) {
			i++
		} else {
			bare.WriteByte(literal[i])
		}
		text.WriteByte(literal[i])
	}
}

// isKnown reports whether the program gets the word as its text. Any other may become anything, even several words.
func (w word) isKnown() bool {
	_, inBrackets, _ := strings.Cut(w.bare, "[")
	_, inBraces, _ := strings.Cut(w.bare, "{")
	isGlob := strings.ContainsAny(w.bare, "*?") || strings.Contains(inBrackets, "]")
	isList := strings.Contains(inBraces, ",") || strings.Contains(inBraces, "..")
	return !w.expands && !isGlob && !isList
}

func (w word) isOption() bool { return len(w.text) > 1 && w.text[0] == '-' }

// mayTakeValue reports whether the word is an option whose value may be the next word.
func (w word) mayTakeValue() bool { return w.isOption() && !strings.Contains(w.text, "=") }

func hasUnknown(words []word) bool {
	return slices.ContainsFunc(words, func(w word) bool { return !w.isKnown() })
}
