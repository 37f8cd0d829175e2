package search

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// token is the least that a query can match: a word, a hump of a word in camel case, or a character of a script without spaces.
type token struct {
	// folded is its text without case and accents.
	folded string
	// start and end are its place in the text, in bytes.
	start, end int
	// isHump says that it goes on with the word of the token before it.
	isHump bool
}

// class is what a character is to the tokenizer.
type class int

const (
	separator class = iota
	upper
	lower
	uncased  // a digit, or a letter that has no case
	unspaced // a token by itself, so that a phrase of them finds any part of a sentence
	mark     // belongs to the character before it
)

var unspacedScripts = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar}

func classOf(r rune) class {
	switch {
	case 'a' <= r && r <= 'z':
		return lower
	case 'A' <= r && r <= 'Z':
		return upper
	case '0' <= r && r <= '9':
		return uncased
	case r < utf8.RuneSelf:
		return separator
	}
	return classBeyondASCII(r)
}

func classBeyondASCII(r rune) class {
	switch {
	case unicode.IsLower(r):
		return lower
	case unicode.IsUpper(r):
		return upper
	case unicode.IsMark(r), r == 'ﾞ', r == 'ﾟ', 0x1160 <= r && r <= 0x11ff: // the last are the ends of decomposed Hangul syllables
		return mark
	case !unicode.IsLetter(r) && !unicode.IsNumber(r):
		return separator
	case unicode.In(r, unspacedScripts...), r == 'ー', r == 'ｰ':
		return unspaced
	}
	return uncased
}

// tokens splits a text. The index holds what it yields, so a change to it needs a new format.
func tokens(text string) iter.Seq[token] {
	return func(yield func(token) bool) {
		var open token
		last := separator
		finish := func(end int) bool {
			open.end, open.folded = end, fold(text[open.start:end])
			return open.folded == "" || yield(open)
		}
		for i, r := range text {
			now := classOf(r)
			if now == mark {
				continue
			}
			isInWord := last != separator && last != unspaced && now != separator && now != unspaced
			isHump := isInWord && now == upper && (last != upper || startsWord(text[i+utf8.RuneLen(r):]))
			if !isInWord || isHump {
				if last != separator && !finish(i) {
					return
				}
				open = token{start: i, isHump: isHump}
			}
			last = now
		}
		if last != separator {
			finish(len(text))
		}
	}
}

// startsWord reports whether a capital that follows capitals starts a word, given the text after it.
// That of HTTPServer does, and that of URLs does not.
func startsWord(rest string) bool {
	first, size := utf8.DecodeRuneInString(rest)
	second, _ := utf8.DecodeRuneInString(rest[size:])
	return unicode.IsLower(first) && (first != 's' || unicode.IsLower(second))
}

// fold gives one spelling to all that differ in case, accents or width. It holds nothing that FTS5 would split at.
func fold(word string) string {
	if !strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(word)
	}
	bare := strings.Map(func(r rune) rune {
		if isAccent := 0x300 <= r && r <= 0x36f; isAccent || unicode.Is(unicode.Variation_Selector, r) || classOf(r) == separator {
			return -1
		}
		return r
	}, cases.Fold().String(norm.NFKD.String(word)))
	return norm.NFC.String(bare)
}

// spellings returns a text's tokens with spaces between them, and the same with each word's humps joined, or "" if it has
// none. By the first, parse_price finds parsePrice; by the second, github finds GitHub.
func spellings(text string) (split, joined string) {
	var splitText, joinedText strings.Builder
	for t := range tokens(text) {
		if splitText.Len() > 0 {
			splitText.WriteByte(' ')
			if !t.isHump {
				joinedText.WriteByte(' ')
			}
		}
		splitText.WriteString(t.folded)
		joinedText.WriteString(t.folded)
	}
	if joinedText.Len() == splitText.Len() {
		return splitText.String(), ""
	}
	return splitText.String(), joinedText.String()
}
