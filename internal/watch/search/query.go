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

// matches returns where a text holds the terms, in either spelling, in order of their starts.
func (q query) matches(text string) (found []match) {
	// attempt is a match that has begun, and the letters that it still lacks.
	type attempt struct {
		start, term int
		rest        string
	}
	var open []attempt
	for next := range tokens(text) {
		for n, t := range q.terms {
			if t.letters[0] == next.folded[0] {
				open = append(open, attempt{start: next.start, term: n, rest: t.letters})
			}
		}
		stillOpen := open[:0]
		for _, a := range open {
			if next.folded == a.rest || q.terms[a.term].mayGoOn && strings.HasPrefix(next.folded, a.rest) {
				found = append(found, match{start: a.start, end: next.end, term: a.term})
			} else if rest, ok := strings.CutPrefix(a.rest, next.folded); ok {
				stillOpen = append(stillOpen, attempt{start: a.start, term: a.term, rest: rest})
			}
		}
		open = stillOpen
	}
	slices.SortFunc(found, func(a, b match) int { return a.start - b.start })
	return found
}
