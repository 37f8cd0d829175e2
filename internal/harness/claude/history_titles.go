package claude

import (
	"context"
	"slices"

	"covey/internal/harness/format/jsonl"
)

// maxSummaries bounds the summaries that a position remembers.
const maxSummaries = 16

// titleRank orders the sources of a title.
type titleRank int

const (
	titleFromForeignPrompt titleRank = iota + 1
	titleFromPrompt
	titleFromSummary
	titleGenerated
	titleCustom
)

// setTitle sets the title, unless there is a better one. Of prompts the first counts, of the others the last.
func (t *thread) setTitle(title string, rank titleRank) {
	if title != "" && (rank > t.TitleRank || rank == t.TitleRank && rank > titleFromPrompt) {
		t.Title, t.TitleRank = title, rank
	}
}

// promptRank is the rank of a title that the line's prompt gives.
func (f *fileParser) promptRank() titleRank {
	if f.isForeign() {
		return titleFromForeignPrompt
	}
	return titleFromPrompt
}

// addTitle takes in a line that names the session, unless it is another session's.
func (f *fileParser) addTitle(rank titleRank) {
	if t := f.touchMain(); !f.isForeign() {
		t.setTitle(label(f.entry.value), rank)
	}
}

// summary is a title for the conversation that ends in some line. Older
// releases write those of other sessions into whichever transcript is open.
type summary struct {
	Leaf  string `json:"leaf"`
	Title string `json:"title"`
}

// addSummary takes in a summary, which waits for its leaf unless that has gone by.
func (f *fileParser) addSummary() {
	s := summary{Leaf: f.entry.leafUUID.String(), Title: label(f.entry.value)}
	if s.Leaf == "" || f.hasPassed(s.Leaf) {
		f.addTitle(titleFromSummary)
		return
	}
	f.touchMain()
	f.Summaries = append(f.Summaries[max(len(f.Summaries)-maxSummaries+1, 0):], s)
}

// hasPassed reports whether a line before this one has some uuid.
func (f *fileParser) hasPassed(uuid string) bool {
	if f.lineNumbers == nil || f.Main.Turn.State == "" { // most summaries come first, and need no search
		return false
	}
	number, exists := f.lineNumbers()[uuid]
	return exists && number < f.lineNumber
}

// applySummary gives the session the title that has waited for this line.
func (f *fileParser) applySummary() {
	f.Summaries = slices.DeleteFunc(f.Summaries, func(s summary) bool {
		isLeaf := f.entry.uuid.Is(s.Leaf)
		if isLeaf {
			f.Main.setTitle(s.Title, titleFromSummary)
		}
		return isLeaf
	})
}

// lineNumbers returns where each uuid of a transcript first occurs.
func lineNumbers(ctx context.Context, path string) map[string]int {
	var e entry
	numbers := map[string]int{}
	_ = jsonl.Lines(ctx, path, func(line []byte, number int) error { // a failure costs only a title
		if e.parse(line) && numbers[string(e.uuid)] == 0 {
			numbers[e.uuid.String()] = number
		}
		return nil
	})
	return numbers
}
