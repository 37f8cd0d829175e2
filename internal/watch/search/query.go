package search

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// minPrefix is the least characters that may stand for the start of a word. Fewer would start too many.
const minPrefix = 3

// term is tokens that a step must hold in a row: those of a word, a name, a path or a quoted phrase.
type term struct {
	// split and joined are its spellings.
	split, joined string
	// letters is its tokens with nothing between them.
	letters string
	// mayGoOn says that it also finds longer words.
	mayGoOn bool
}

func newTerm(text string, isQuoted bool) term {
	split, joined := spellings(text)
	letters := strings.ReplaceAll(split, " ", "")
	last, _ := utf8.DecodeLastRuneInString(letters)
	mayGoOn := !isQuoted && utf8.RuneCountInString(letters) >= minPrefix && classOf(last) != unspaced
	return term{split: split, joined: joined, letters: letters, mayGoOn: mayGoOn}
}

// query is the terms that a step must hold. It has none if its text has no letter or digit.
type query struct {
	terms []term
	// phrase is all the terms in a row.
	phrase term
}

var plainQuotes = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`)

// parseQuery accepts any text. Only a pair of double quotes has a meaning.
func parseQuery(text string) query {
	q := query{phrase: newTerm(text, true)}
	add := func(t term) {
		if t.letters != "" && !slices.Contains(q.terms, t) {
			q.terms = append(q.terms, t)
		}
	}
	pieces := strings.Split(plainQuotes.Replace(text), `"`)
	for i, piece := range pieces {
		if isQuoted := i%2 == 1 && i < len(pieces)-1; isQuoted {
			add(newTerm(piece, true))
			continue
		}
		for word := range strings.FieldsSeq(piece) {
			add(newTerm(word, false))
		}
	}
	return q
}

// tiers returns FTS5 expressions, each looser than the one before: the words in a row, the words anywhere, and longer words too.
func (q query) tiers() []string {
	var whole, started []string
	for _, t := range q.terms {
		whole = append(whole, t.expression(false))
		started = append(started, t.expression(t.mayGoOn))
	}
	return slices.Compact([]string{q.phrase.expression(false), strings.Join(whole, " AND "), strings.Join(started, " AND ")})
}

// expression needs no escapes: a spelling holds no quote.
func (t term) expression(asPrefix bool) string {
	end := `"`
	if asPrefix {
		end = `"*`
	}
	if t.joined == "" {
		return `"` + t.split + end
	}
	return `("` + t.split + end + ` OR "` + t.joined + end + `)`
}

// match is a place in a text, in bytes, that holds one of a query's terms.
type match struct{ start, end, term int }

// matches returns where a text holds the terms, in order of their starts.
func (q query) matches(text string) (found []match) {
	all := slices.Collect(tokens(text))
	for i := range all {
		for n, t := range q.terms {
			if end, ok := t.matchAt(all[i:]); ok {
				found = append(found, match{start: all[i].start, end: end, term: n})
			}
		}
	}
	return found
}

// matchAt reports whether some tokens start with the term, in either spelling, and where it ends in their text.
func (t term) matchAt(from []token) (end int, ok bool) {
	rest := t.letters
	for _, next := range from {
		if next.folded == rest || t.mayGoOn && strings.HasPrefix(next.folded, rest) {
			return next.end, true
		}
		if rest, ok = strings.CutPrefix(rest, next.folded); !ok {
			break
		}
	}
	return 0, false
}
