package model

import (
	"cmp"
	"time"
)

// DaemonInfo describes the running daemon.
type DaemonInfo struct {
	PID       int       `json:"pid"`
	Build     Build     `json:"build"`
	StartedAt time.Time `json:"started_at"`
	Home      string    `json:"home" doc:"The state folder."`
	Socket    string    `json:"socket"`
	Workers   int       `json:"workers" doc:"Workers that have not ended."`
	Seq       int64     `json:"seq" doc:"The number of the last event."`
	Damaged   []string  `json:"damaged_stores,omitempty" doc:"The stores that were found damaged and set aside, for as long as they are there."`
	// RestartFailure is set by a daemon that has gone on after a restart.
	RestartFailure string `json:"restart_failure,omitempty" doc:"Why the latest restart has left this daemon in place."`

	Goroutines int    `json:"goroutines,omitempty"`
	HeapBytes  uint64 `json:"heap_bytes,omitempty" doc:"The memory in use at the last garbage collection."`
}

// Build identifies a covey binary.
type Build struct {
	Version string    `json:"version"`
	Time    time.Time `json:"time" doc:"When the binary's file was written."`
}

// DefaultGrace is how long a restart waits for work to come to rest.
const DefaultGrace = Duration(30 * time.Second)

// RestartRequest asks the daemon to hand its work over to a new one.
type RestartRequest struct {
	Program string    `json:"program" doc:"The absolute path of the covey that takes over."`
	Env     Env       `json:"env" doc:"The new daemon's environment."`
	Grace   *Duration `json:"grace,omitempty" doc:"How long work may take to come to rest, before it is interrupted. By default 30s."`
}

// GraceOrDefault returns the grace period.
func (r RestartRequest) GraceOrDefault() time.Duration {
	return time.Duration(*cmp.Or(r.Grace, new(DefaultGrace)))
}

// WebRequest asks the daemon to serve the web UI.
type WebRequest struct {
	Port   int     `json:"port,omitempty" minimum:"0" maximum:"65535" doc:"By default the last one, or else any that is free."`
	Dir    string  `json:"dir" doc:"The working directory of runs started from the web."`
	Env    Env     `json:"env" doc:"Their environment. It is never stored."`
	Origin *string `json:"origin,omitempty" doc:"One more origin to admit, for a tunnel. By default the last one; empty withdraws that."`
}

// Web says where the web UI is.
type Web struct {
	URL       string `json:"url" doc:"The address that signs a browser in."`
	OriginURL string `json:"origin_url,omitempty" doc:"The one that does so through the tunnel, if an origin is admitted."`
}
