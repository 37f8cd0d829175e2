package tui

import (
	"cmp"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"covey/internal/model"
	"covey/internal/ui/view"
)

// maxHits is how many steps a search lists.
const maxHits = 50

// found is the daemon's answer to a search. The list shows it under the rows that match.
type found struct {
	query   string
	result  model.SearchResult
	err     error
	loading bool
}

func (d *dashboard) promptSearch() tea.Cmd {
	l := &d.list
	d.prompt = &prompt{
		label: "Search", field: view.NewField(l.search),
		changed: func(typed string) { l.search, l.stale = typed, true },
		submit: func(string) tea.Cmd {
			if l.found.err != nil || !l.found.result.Index.Complete {
				l.found.query = "" // to ask again
			}
			if l.selected == "" {
				d.move(1)
			}
			return nil
		},
	}
	return d.closeTraces()
}

// loadHits searches for what has been typed. One request is under way at a time, so fast typing skips queries.
func (d *dashboard) loadHits() tea.Cmd {
	l := &d.list
	query := strings.TrimSpace(l.search)
	switch {
	case l.found.loading || d.state.connection != connected:
		return nil
	case query == "":
		l.found = found{}
		return nil
	case query == l.found.query:
		return nil
	}
	l.found.loading = true
	host := l.host
	return func() tea.Msg {
		result, err := d.options.Client.Search(d.ctx, model.SearchQuery{Text: query, Host: host, Limit: maxHits})
		return effect(func(*dashboard) tea.Cmd {
			l.found, l.stale = found{query: query, result: result, err: err}, true
			if l.host != host {
				l.found = found{} // to ask again
			}
			return nil
		})
	}
}

// addHits adds each step that the search has found, after a word on what it may have missed.
func (b *rowBuilder) addHits() {
	query, f := strings.TrimSpace(b.list.search), b.list.found
	if query == "" {
		return
	}
	say := func(style view.Style, note string) {
		for _, line := range style.Wrap(note, b.list.width) {
			b.rows = append(b.rows, row{text: line})
		}
	}
	switch gap := view.SearchGap(f.result.Index); {
	case f.query != query && len(f.result.Hits) == 0:
		say(view.Faint, "Searching…")
		return
	case f.err != nil:
		say(view.Yellow, "Only the list was searched: "+model.AsError(f.err).Sentences())
		return
	case gap != "":
		say(view.Yellow, "Note: "+gap+".")
	}
	if missing := f.result.MissingHosts; len(missing) > 0 {
		say(view.Yellow, "Note: hits may be missing from "+strings.Join(missing, ", ")+".")
	}
	for i := range f.result.Hits {
		hit := &f.result.Hits[i]
		b.rows = append(b.rows,
			row{kind: hitRow, runID: hit.RunID, hit: hit},
			row{kind: detailRow, text: detailIndent + snippetWithin(*hit, b.list.width-len(detailIndent))})
	}
	if len(f.result.Hits) == 0 {
		say(view.Faint, cmp.Or(f.result.Note, "No prompt, reply, command or path holds that."))
	} else if f.result.More {
		say(view.Faint, "There are more hits. Another word narrows the search.")
	}
}

// snippetWithin drops the start of a snippet if a width would otherwise not show its first match.
func snippetWithin(hit model.SearchHit, width int) string {
	line := view.Snippet(hit, true)
	first := max(slices.IndexFunc(hit.SnippetParts, func(part model.SnippetPart) bool { return part.Match }), 0)
	lead := view.Width(view.Snippet(model.SearchHit{SnippetParts: hit.SnippetParts[:first]}, true))
	if over := min(lead-width/3, view.Width(line)-width+1); over > 1 {
		return ansi.TruncateLeft(line, over, "…")
	}
	return line
}

func (d *dashboard) hitLine(hit model.SearchHit) string {
	run := model.Run{Title: hit.Title}
	title := view.Bold.Line(run.Name())
	if hit.ParentID != "" {
		title = view.Faint.Paint("└ ") + title
	}
	return "  " + d.age(hit.Time) + " " + d.list.columns.folder(hit.Project) + view.Join(title, view.HitHost(hit), view.Faint.Line(hit.Harness), view.Faint.Paint(view.HitKind(hit)))
}

// hitLines is the top of a hit's panel.
func hitLines(hit model.SearchHit, width int) []string {
	heading := view.Join(view.Bold.Paint(view.HitKind(hit)), hit.Time.Local().Format("2006-01-02 15:04"))
	return append([]string{heading}, wrapStyled(view.Snippet(hit, true), width)...)
}
