package model

import "time"

// Traced is all that the spans of one run are made from.
type Traced struct {
	// Lineage runs from the root of the tree down to the run.
	Lineage []Run
	// Traceparent is that of the caller which started the tree, if it had one.
	Traceparent string
	// Team and Member name the run's latest team, and the run in it.
	Team, Member string
	Steps        []Step
	// Payers has, by the id of a model call's step, the run that the ledger charges.
	// The steps of the calls that this run pays for hold the ledger's figures.
	Payers map[string]string
}

// Run returns the run that is traced.
func (t Traced) Run() Run { return t.Lineage[len(t.Lineage)-1] }

// ExportRequest asks for a tree to be sent to a collector.
type ExportRequest struct {
	Env Env `json:"env" required:"false" doc:"The caller's environment, for its OTEL_* variables and TRACEPARENT. It is never stored."`
}

// Export says what was sent of a tree.
type Export struct {
	RunID    string `json:"run_id" doc:"The root of the tree."`
	TraceID  string `json:"trace_id"`
	Endpoint string `json:"endpoint"`
	Runs     int    `json:"runs"`
	LiveRuns int    `json:"live_runs" doc:"The runs that have not ended, and were sent as they stand."`
	Spans    int    `json:"spans"`
}

// TelemetryStatus says how the daemon's sending of traces has gone since it started.
type TelemetryStatus struct {
	Spans       int           `json:"spans" doc:"The spans that collectors have taken."`
	LastFailure *TraceFailure `json:"last_failure,omitempty"`
}

// TraceFailure is a time that spans could not be sent.
type TraceFailure struct {
	Time      time.Time `json:"time"`
	Cause     string    `json:"cause"`
	Recovered bool      `json:"mended" doc:"Whether that collector has taken spans since."`
}
