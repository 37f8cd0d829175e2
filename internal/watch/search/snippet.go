package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"covey/internal/model"
)

// A snippet's size in bytes, and how much of it comes before its first match: little, since a narrow screen cuts its end.
const (
	snippetSize = 200
	snippetLead = 40
)

// snippet returns one line of a text, around the place where the most terms meet.
func snippet(text string, matches []match) []model.SnippetPart {
	anchor := densest(matches)
	start := wordStart(text, anchor.start-snippetLead, anchor.start)
	end := wordEnd(text, max(start+snippetSize, anchor.end), anchor.end)

	var line snippetLine
	if start > 0 {
		line.add("…", false)
	}
	at := start
	for _, m := range matches {
		if from, to := max(m.start, at), min(m.end, end); from < to {
			line.add(text[at:from], false)
			line.add(text[from:to], true)
			at = to
		}
	}
	line.add(strings.TrimRightFunc(text[at:end], unicode.IsSpace), false)
	if end < len(text) {
		line.add("…", false)
	}
	return line
}

// densest returns the first of the matches from which a snippet shows the most terms.
func densest(matches []match) (best match) {
	most := 0
	shown := map[int]bool{}
	for i, first := range matches {
		clear(shown)
		for _, m := range matches[i:] {
			if m.start-first.start >= snippetSize-snippetLead {
				break
			}
			shown[m.term] = true
		}
		if len(shown) > most {
			best, most = first, len(shown)
		}
	}
	return best
}

// wordStart returns the start of the first word from an offset up to a limit, or else of the first character.
func wordStart(text string, offset, limit int) int {
	if offset <= 0 {
		return 0
	}
	if space := strings.IndexAny(text[offset:limit], " \t\n"); space >= 0 {
		return limit - len(strings.TrimLeftFunc(text[offset+space:limit], unicode.IsSpace))
	}
	for offset < limit && !utf8.RuneStart(text[offset]) {
		offset++
	}
	return offset
}

// wordEnd returns the end of a word shortly before an offset and not before a limit, or else of a character.
func wordEnd(text string, offset, limit int) int {
	const longWord = 30
	if offset >= len(text) {
		return len(text)
	}
	from := max(limit, offset-longWord)
	if space := strings.LastIndexAny(text[from:offset], " \t\n"); space >= 0 {
		return from + space
	}
	for offset > limit && !utf8.RuneStart(text[offset]) {
		offset--
	}
	return offset
}

// snippetLine is parts of which every other one is a match.
type snippetLine []model.SnippetPart

// add appends a text, with one space for each run of white space.
func (l *snippetLine) add(text string, isMatch bool) {
	wasSpace := false
	text = strings.Map(func(r rune) rune {
		isRepeat := wasSpace
		if wasSpace = unicode.IsSpace(r); !wasSpace {
			return r
		} else if isRepeat {
			return -1
		}
		return ' '
	}, text)
	if last := len(*l) - 1; last >= 0 && (*l)[last].Match == isMatch {
		(*l)[last].Text += text
	} else if text != "" {
		*l = append(*l, model.SnippetPart{Text: text, Match: isMatch})
	}
}

func plainText(parts []model.SnippetPart) string {
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(part.Text)
	}
	return text.String()
}
