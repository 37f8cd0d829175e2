package view

import (
	"fmt"
	"strings"

	"covey/internal/model"
	"covey/internal/text"
)

// Snippet is a hit's text on one line, with its matches highlighted. Where styles will not show, they get «guillemets».
func Snippet(hit model.SearchHit, isStyled bool) string {
	var line strings.Builder
	for _, part := range hit.SnippetParts {
		switch safe := text.Safe(part.Text); {
		case !part.Match:
			line.WriteString(safe)
		case isStyled:
			line.WriteString(Alert.Paint(safe))
		default:
			line.WriteString("«" + safe + "»")
		}
	}
	return line.String()
}

// HitKind says in a word what sort of step a hit is.
func HitKind(hit model.SearchHit) string {
	if hit.Kind == model.StepMessage {
		return "reply"
	}
	return Plain.Line(string(hit.Kind))
}

// HitHost says on which host a hit is, or is "" for this machine. Only one that is connected gives any.
func HitHost(hit model.SearchHit) string { return Hosts{}.On(model.Run{Host: hit.Host}) }

// SearchGap says why a search may have missed something, or is empty. It is not yet safe for a terminal.
func SearchGap(index model.SearchIndex) string {
	const incomplete = "the search index is incomplete, so hits may be missing"
	switch {
	case index.Problem != "":
		return incomplete + ": " + index.Problem
	case !index.Complete && index.Total > 0:
		return fmt.Sprintf("%s: %s of %s are indexed", incomplete, text.Count(int64(index.Done)), text.Plural(index.Total, "run"))
	case !index.Complete:
		return incomplete + ": covey is still reading the history"
	case index.Unreadable > 0:
		return fmt.Sprintf(`only previews were searched of %s whose transcript cannot be read; "covey doctor" says why`, text.Plural(index.Unreadable, "run"))
	}
	return ""
}

// SearchIndexing shows how far the search index has come.
func SearchIndexing(index model.SearchIndex) string {
	return progressBar("Indexing for search", int64(index.Done), int64(index.Total), text.Plural(index.Total, "run"))
}
