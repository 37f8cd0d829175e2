package view

import (
	"cmp"
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

// Hosts says how current the copies of other machines' runs are. Without any, all is current.
type Hosts []model.Host

// Stale returns the host of a name, if it is not connected.
func (h Hosts) Stale(name string) (model.Host, bool) {
	i := slices.IndexFunc(h, func(host model.Host) bool { return host.Name == name && host.Status != model.HostConnected })
	if i < 0 {
		return model.Host{}, false
	}
	return h[i], true
}

// IsStale reports whether the copy of a host's runs may be out of date.
func (h Hosts) IsStale(name string) bool {
	_, isStale := h.Stale(name)
	return isStale
}

// AsOf returns the time up to which a run is known. The clocks of a stale host's live runs stand still there.
func (h Hosts) AsOf(run model.Run, now time.Time) time.Time {
	host, isStale := h.Stale(run.Host)
	if !isStale || run.Status.Ended() {
		return now
	}
	// The run's own times are by another machine's clock, which may be ahead.
	known := []time.Time{run.UpdatedAt, run.StatusSince, run.Clock.Since}
	if host.SeenAt != nil {
		known = append(known, *host.SeenAt)
	}
	return slices.MaxFunc(known, time.Time.Compare)
}

// Tag names a host, and says if it is not connected: box (stale). It is "" for this machine.
func (h Hosts) Tag(name string) string { return h.RunTag(model.Run{Host: name}) }

// RunTag is the Tag of a run's host, with the machine that has a task of the fleet: fleet/vm1.
func (h Hosts) RunTag(run model.Run) string {
	name := run.Host
	if run.Machine != "" && run.IsRemote() {
		name += "/" + run.Machine
	}
	if host, isStale := h.Stale(run.Host); isStale {
		return Yellow.Line(name + " (" + string(host.Status) + ")")
	}
	return Magenta.Line(name)
}

// On is a RunTag for a line that has no column to explain it: on box.
func (h Hosts) On(run model.Run) string {
	if !run.IsRemote() {
		return ""
	}
	return Faint.Paint("on ") + h.RunTag(run)
}

// StaleNote says since when a host's runs are out of date, or is "". It is not yet safe for a terminal.
func (h Hosts) StaleNote(name string, now time.Time) string {
	host, isStale := h.Stale(name)
	if !isStale {
		return ""
	}
	note := host.Name + " is " + string(host.Status)
	if host.SeenAt == nil {
		return note + ", so its runs may be out of date"
	}
	return note + ", so its runs are as of " + clockTime(*host.SeenAt, now) + ", " + text.Age(now.Sub(*host.SeenAt)) + " ago"
}

// Summary names the hosts that are lost, and for how long: box stale 8m.
func (h Hosts) Summary(now time.Time) string {
	var parts []string
	for _, host := range h {
		if host.Status == model.HostConnected {
			continue
		}
		part := host.Name + " " + string(host.Status)
		if host.SeenAt != nil && host.Status == model.HostStale {
			part += " " + text.Age(now.Sub(*host.SeenAt))
		}
		parts = append(parts, Yellow.Line(part))
	}
	return Join(parts...)
}

// HostColumn returns a column for the hosts of some items, and a function for its cells. Unless one of the items is
// another machine's, it takes no room.
func HostColumn[T any](items []T, tag func(T) string) (Column, func(T) string) {
	if !slices.ContainsFunc(items, func(item T) bool { return tag(item) != "" }) {
		return Column{}, func(T) string { return "" }
	}
	return Column{Title: "HOST"}, func(item T) string { return cmp.Or(tag(item), Faint.Paint(model.LocalHost)) }
}
