package model

// IndexProgress says how far the reading of history has come, in bytes. It is done when they are equal.
type IndexProgress struct {
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
}

// History describes what covey has read of one harness.
type History struct {
	Harness  string    `json:"harness"`
	Folders  []string  `json:"folders" doc:"Those of its folders that exist."`
	Sources  int       `json:"sources" doc:"Files and databases, deleted ones included."`
	Bytes    int64     `json:"bytes"`
	Versions []string  `json:"versions" doc:"The releases that wrote them."`
	Skipped  []Skipped `json:"skipped"`
}

// Skipped is the entries of a source that could not be used for one reason.
type Skipped struct {
	Source string `json:"source,omitempty"`
	Reason string `json:"reason"`
	Count  int    `json:"count"`
	First  string `json:"first" doc:"The line or row of the first. Empty if the source cannot be read at all."`
}
