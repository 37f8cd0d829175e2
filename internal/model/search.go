package model

import "time"

// The bounds of a search.
const (
	MaxQueryLength     = 500 // characters
	DefaultSearchLimit = 20
	MaxSearchLimit     = 500
)

// SearchQuery asks for the steps that hold some words.
type SearchQuery struct {
	Text    string `query:"q" doc:"Words, all of which a step must hold, and phrases in double quotes. Nothing else is syntax."`
	Project string `query:"project" doc:"A project's absolute path, or the name of its folder."`
	Harness string `query:"harness"`
	Host    string `query:"host" doc:"A host's name, or local for this machine."`
	Limit   int    `query:"limit" minimum:"0" doc:"The most hits to return: 20 by default, and at most 500."`
	// Since and Until bound the steps' times, unless they are zero.
	Since, Until time.Time
}

// Validate refuses a query that is past its bounds.
func (q SearchQuery) Validate() error {
	switch {
	case len([]rune(q.Text)) > MaxQueryLength:
		return Invalid("the query is longer than %d characters", MaxQueryLength).WithFix("Search for a part of it.").At("q")
	case q.Limit > MaxSearchLimit:
		return Invalid("a search returns at most %d hits", MaxSearchLimit).WithFix("Lower the limit, and narrow the search by time or project.").At("limit")
	}
	return nil
}

// SearchResult is the answer to a SearchQuery.
type SearchResult struct {
	Hits  []SearchHit `json:"hits" doc:"The best first."`
	More  bool        `json:"more" doc:"Whether a higher limit would give more hits."`
	Note  string      `json:"note,omitempty" doc:"Why the query can have no hit."`
	Index SearchIndex `json:"index" doc:"This machine's."`

	MissingHosts []string `json:"missing_hosts,omitempty" doc:"The hosts whose hits are missing, in whole or in part."`
}

// SearchHit is a step that matches a query.
type SearchHit struct {
	RunID   string    `json:"run_id"`
	StepID  string    `json:"step_id"`
	Title   string    `json:"title" doc:"The run's."`
	Harness string    `json:"harness"`
	Project string    `json:"project"`
	Time    time.Time `json:"time" doc:"The step's."`
	Snippet string    `json:"snippet" doc:"One line of the step's text, around what matches."`

	SnippetParts []SnippetPart `json:"snippet_parts" doc:"The snippet, cut where a match starts or ends."`
	Kind         StepKind      `json:"kind" doc:"The step's: prompt, message or tool."`
	ParentID     string        `json:"parent_id,omitempty" doc:"The run's parent, if it is a subagent or a worker."`
	Host         string        `json:"host,omitempty" doc:"The run's."`
}

// SnippetPart is a stretch of a snippet. It is plain text, never markup.
type SnippetPart struct {
	Text  string `json:"text"`
	Match bool   `json:"match,omitempty"`
}

// SearchIndex says how much of the history a search covers.
type SearchIndex struct {
	Complete   bool   `json:"complete" doc:"False while hits may be missing because the index is behind."`
	Done       int    `json:"done" doc:"While it is behind, how many of the runs to index are done."`
	Total      int    `json:"total" doc:"While it is behind, the runs to index. Zero until the history has been read."`
	Problem    string `json:"problem,omitempty" doc:"What keeps it from catching up, and the fix."`
	Unreadable int    `json:"unreadable,omitempty" doc:"The runs whose transcripts cannot be read, of which it has only previews."`
}
