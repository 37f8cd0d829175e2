package model

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// The names that no host may have.
const (
	LocalHost = "local" // stands for this machine in a filter and in a sum by host
	FleetHost = "fleet" // the host of the runs that the fleet carries out
)

// PassesHostFilter reports whether a filter lets through what a host owns. An empty filter lets all through, and an empty host is this machine.
func PassesHostFilter(filter, host string) bool {
	return filter == "" || filter == host || filter == LocalHost && host == ""
}

// HostFilters returns the names that a filter may have.
func HostFilters(hosts []Host) []string {
	names := []string{LocalHost}
	for _, host := range hosts {
		names = append(names, host.Name)
	}
	return append(names, FleetHost)
}

// CheckHostFilter refuses a name that is none of the HostFilters.
func CheckHostFilter(name string, hosts []Host) error {
	names := HostFilters(hosts)
	if slices.Contains(names, name) {
		return nil
	}
	others := strings.Join(names[:len(names)-1], ", ")
	return Invalid("there is no host %.40q", name).WithFix(`Choose %s or %s. "covey hosts add" adds one.`, others, FleetHost).At("host")
}

// Host is another machine, of whose runs this one keeps a copy.
type Host struct {
	Name        string     `json:"name"`
	Destination string     `json:"destination" doc:"What ssh is given, such as me@box."`
	Status      HostStatus `json:"status" enum:"connecting,connected,stale,refused"`
	SeenAt      *time.Time `json:"seen_at" doc:"When it was last heard from. Null if it never was."`
	Version     string     `json:"version,omitempty" doc:"That of its covey."`
	Problem     *Error     `json:"problem,omitempty" doc:"Why it is not connected, and the fix."`
}

// SSHAgentVariable names the environment variable that locates the user's SSH agent.
const SSHAgentVariable = "SSH_AUTH_SOCK"

// The request headers of a link.
const (
	// LoginHeader is set by "covey daemon stdio". The request is another machine's, and its PlaceHeader has the whole environment of the login.
	LoginHeader = "Covey-Login"
	// AgentHeader says that the request comes from the shell of a watched session on the other machine.
	AgentHeader = "Covey-Agent"
)

// AddHostRequest names a machine that is to be a host.
type AddHostRequest struct {
	Name        string `json:"name"`
	Destination string `json:"destination" doc:"What ssh is given, such as me@box."`
}

var (
	hostName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,31}$`) })
	// ssh may put a destination in a shell's command, and takes one that starts with a dash for an option.
	sshDestination = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w\[][\w.@:%/+\[\]-]{0,254}$`) })
)

// Validate returns an error if the request is not well-formed.
func (r AddHostRequest) Validate() error {
	switch {
	case !hostName().MatchString(r.Name):
		return Invalid("%.40q cannot name a host", r.Name).WithFix("Use up to 32 letters, digits, dots, dashes and underscores, such as box.").At("name")
	case strings.EqualFold(r.Name, LocalHost) || strings.EqualFold(r.Name, FleetHost):
		return Invalid("the name %q is covey's own", r.Name).WithFix("Choose another.").At("name")
	case !sshDestination().MatchString(r.Destination) || strings.Contains(r.Destination, "@-") || strings.Contains(r.Destination, "/-"):
		return Invalid("%.80q is not an SSH destination", r.Destination).
			WithFix("Give one such as me@box or ssh://me@box:2222. Options belong in ~/.ssh/config.").At("destination")
	}
	return nil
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

// ErrOnHost refuses to do here what only a run's owner can.
func ErrOnHost(runID, host string) error {
	if host == FleetHost {
		return Conflict("run %s is on the fleet, where that cannot be done", ShortID(runID)).WithFix(`"covey show %s" names its machine.`, ShortID(runID))
	}
	return Conflict("run %s is on %s, and that cannot be done from here", ShortID(runID), host).WithFix("Run the command on %s.", host)
}

// CheckLocal refuses a copy, to those who would act on its process, pane or session.
func (r Run) CheckLocal() error {
	if r.IsRemote() {
		return ErrOnHost(r.ID, r.Host)
	}
	return nil
}

// CheckWorktreeLocal refuses a run whose worktree is a host's. The work of the fleet is fetched to this machine.
func (r Run) CheckWorktreeLocal() error {
	if r.Host == FleetHost {
		return nil
	}
	return r.CheckLocal()
}

// Changes is a page of what has changed on a machine, for one that keeps a copy. Each item is the whole
// present state of its subject, so a page may be applied twice. An empty page shows that the machine is there.
type Changes struct {
	Cursor  string         `json:"cursor" doc:"Where to go on after this page. Only the machine that made it can read it."`
	Reset   bool           `json:"reset,omitempty" doc:"The given cursor is not this store's, so the pages start over with the state of everything."`
	More    bool           `json:"more,omitempty" doc:"The stream ends with this page, and another request gets the next at once."`
	Runs    []Run          `json:"runs,omitempty" doc:"Their usage is ignored: it is the sum of their calls."`
	Parents []Run          `json:"parents,omitempty" doc:"The runs that the page's items belong to, for a reader that lacks them. Their turn is yet to come."`
	Removed []string       `json:"removed,omitempty" doc:"The ids of runs that are no more."`
	Asks    []Ask          `json:"asks,omitempty"`
	Teams   []Team         `json:"teams,omitempty"`
	Calls   []LedgerEntry  `json:"calls,omitempty"`
	Quota   []QuotaReading `json:"quota,omitempty"`

	Forgotten map[string]string `json:"forgotten,omitempty" doc:"The trees of which no more will be heard, by id, each with the reason. What is live in them has failed."`
}

// IsEmpty reports whether the page says nothing but its cursor.
func (c Changes) IsEmpty() bool {
	return !c.Reset && !c.More && len(c.Runs)+len(c.Removed)+len(c.Asks)+len(c.Teams)+len(c.Calls)+len(c.Quota)+len(c.Forgotten) == 0
}

// LedgerEntry is a model call, and the run that pays for it.
type LedgerEntry struct {
	Key    int64  `json:"key,string" doc:"A hash of the call's identity, and so the same on every machine."`
	RunID  string `json:"run_id" doc:"A run of this page or an earlier one. Empty for a call that no longer counts."`
	Call   Call   `json:"call" doc:"It replaces what the key had before."`
	Worker string `json:"worker,omitempty" doc:"Of an entry that sums the calls of a fleet's worker, the id of that run on its machine. Where that run is known too, the entry is in its own tree's usage, and in no report."`
}
