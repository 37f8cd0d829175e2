package model

import "time"

// The names that no host may have.
const (
	LocalHost = "local" // stands for this machine in a filter and in a sum by host
	FleetHost = "fleet" // the host of the runs that the fleet carries out
)

// Host is another machine, of whose runs this one keeps a copy.
type Host struct {
	Name        string     `json:"name"`
	Destination string     `json:"destination" doc:"What ssh is given, such as me@box."`
	Status      HostStatus `json:"status" enum:"connecting,connected,stale,refused"`
	SeenAt      *time.Time `json:"seen_at" doc:"When it was last heard from. Null if it never was."`
	Version     string     `json:"version,omitempty" doc:"That of its covey."`
	Problem     *Error     `json:"problem,omitempty" doc:"Why it is not connected, and the fix."`
}

// HostStatus says whether the copy of a host's runs is current.
type HostStatus string

// The statuses of a host.
const (
	HostConnecting HostStatus = "connecting" // the first try since the daemon started
	HostConnected  HostStatus = "connected"
	HostStale      HostStatus = "stale"   // it cannot be reached, and is tried again
	HostRefused    HostStatus = "refused" // its covey and this one cannot work together
)

// Changes is a page of what has changed on a machine, for one that keeps a copy. Each item is the whole
// present state of its subject, so a page may be applied twice. An empty page shows that the machine is there.
type Changes struct {
	Cursor  string         `json:"cursor" doc:"Where to go on after this page. Only the machine that made it can read it."`
	Reset   bool           `json:"reset,omitempty" doc:"The given cursor is not this store's, so the pages start over with the state of everything."`
	Runs    []Run          `json:"runs,omitempty"`
	Removed []string       `json:"removed,omitempty" doc:"The ids of runs that are no more."`
	Asks    []Ask          `json:"asks,omitempty"`
	Teams   []Team         `json:"teams,omitempty"`
	Calls   []LedgerEntry  `json:"calls,omitempty"`
	Quota   []QuotaReading `json:"quota,omitempty"`
}

// LedgerEntry is a model call, and the run that pays for it.
type LedgerEntry struct {
	Key   int64  `json:"key,string" doc:"A hash of the call's identity, and so the same on every machine."`
	RunID string `json:"run_id"`
	Call  Call   `json:"call"`
}
