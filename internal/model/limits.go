package model

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Limits bound a worker and its tree. A zero field is not set.
type Limits struct {
	MaxWorkers     int      `json:"max_workers,omitempty" doc:"Workers at once under one parent."`
	MaxTokens      int64    `json:"max_tokens,omitempty" doc:"Input, cache write and output tokens per worker."`
	Timeout        Duration `json:"timeout,omitempty" doc:"Running time per worker, such as 10m."`
	MaxTotalTokens int64    `json:"max_total_tokens,omitempty" doc:"Tokens per tree."`
	MaxCost        USD      `json:"max_cost,omitempty" doc:"Dollars per tree."`
}

// DefaultLimits apply where nothing else sets a limit.
var DefaultLimits = Limits{
	MaxWorkers:     5,
	MaxTokens:      500_000,
	Timeout:        Duration(20 * time.Minute),
	MaxTotalTokens: 5_000_000,
}

// DefaultMaxProcesses is how many worker processes run at once on a machine.
const DefaultMaxProcesses = 20

// Or fills the limits that l does not set from fallback.
func (l Limits) Or(fallback Limits) Limits {
	return Limits{
		MaxWorkers:     cmp.Or(l.MaxWorkers, fallback.MaxWorkers),
		MaxTokens:      cmp.Or(l.MaxTokens, fallback.MaxTokens),
		Timeout:        cmp.Or(l.Timeout, fallback.Timeout),
		MaxTotalTokens: cmp.Or(l.MaxTotalTokens, fallback.MaxTotalTokens),
		MaxCost:        cmp.Or(l.MaxCost, fallback.MaxCost),
	}
}

// Lower returns, of each limit, the lower of the two that are set.
func (l Limits) Lower(other Limits) Limits {
	l, other = l.Or(other), other.Or(l)
	return Limits{
		MaxWorkers:     min(l.MaxWorkers, other.MaxWorkers),
		MaxTokens:      min(l.MaxTokens, other.MaxTokens),
		Timeout:        min(l.Timeout, other.Timeout),
		MaxTotalTokens: min(l.MaxTotalTokens, other.MaxTotalTokens),
		MaxCost:        min(l.MaxCost, other.MaxCost),
	}
}

// Except returns the limits on tokens and cost that differ from some defaults.
func (l Limits) Except(defaults Limits) Limits {
	return Limits{
		MaxTokens:      unless(l.MaxTokens, defaults.MaxTokens),
		MaxTotalTokens: unless(l.MaxTotalTokens, defaults.MaxTotalTokens),
		MaxCost:        unless(l.MaxCost, defaults.MaxCost),
	}
}

func unless[T ~int64](limit, usual T) T {
	if limit == usual {
		return 0
	}
	return limit
}

// OfTree returns those of the limits that a whole tree shares.
func (l Limits) OfTree() Limits { return Limits{MaxTotalTokens: l.MaxTotalTokens, MaxCost: l.MaxCost} }

// Validate refuses a negative limit.
func (l Limits) Validate() error {
	return refuseNegative("limits.", []namedLimit{
		{"max_workers", int64(l.MaxWorkers)},
		{"max_tokens", l.MaxTokens},
		{"timeout", int64(l.Timeout)},
		{"max_total_tokens", l.MaxTotalTokens},
		{"max_cost", int64(l.MaxCost)},
	})
}

type namedLimit struct {
	name  string
	value int64
}

// refuseNegative names the field of a negative limit, with prefix before it.
func refuseNegative(prefix string, limits []namedLimit) error {
	for _, limit := range limits {
		if limit.value < 0 {
			return Invalid("%s is negative", limit.name).WithFix("Give a limit above zero, or leave it out.").At(prefix + limit.name)
		}
	}
	return nil
}

// Duration is a time.Duration that reads and writes as text, such as "1h30m".
type Duration time.Duration

// String drops the zero units that time.Duration prints: "20m", not "20m0s".
func (d Duration) String() string {
	s := time.Duration(d).String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return fmt.Errorf("%q is not a duration with a unit, such as 90s, 10m or 1h30m", text)
	}
	*d = Duration(parsed)
	return nil
}
