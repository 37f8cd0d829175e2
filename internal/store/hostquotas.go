package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/policy/quota"
)

// A host's readings are kept apart from this machine's, whose limits go only by its own.

// maxHostWindows bounds the windows that are kept of one host.
const maxHostWindows = 64

// hostTracks is what is kept of one host's windows.
type hostTracks struct {
	host   string
	tracks []quota.Track
}

const selectHostTracks = `SELECT name, quotas FROM hosts WHERE quotas NOTNULL ORDER BY name`

func hostTracksFields(h *hostTracks) []any { return []any{&h.host, jsonColumn{&h.tracks}} }

func (h hostTracks) report(i int, now time.Time) model.Quota {
	report := h.tracks[i].Report(now)
	report.Host = h.host
	return report
}

func (tx *Tx) allHostTracks() (all []hostTracks) {
	var h hostTracks
	tx.each(hostTracksFields(&h), func() { all = append(all, h) }, selectHostTracks)
	return all
}

func (tx *Tx) putHostTracks(h hostTracks) {
	tx.exec(`UPDATE hosts SET quotas = ? WHERE name = ?`, jsonColumn{&h.tracks}, h.host)
}

// HostQuotas returns how the hosts' windows stand, by host.
func (s *Store) HostQuotas(ctx context.Context) (quotas []model.Quota, err error) {
	all, err := collect(ctx, s.reader, hostTracksFields, selectHostTracks)
	for _, h := range all {
		for i := range h.tracks {
			quotas = append(quotas, h.report(i, time.Now()))
		}
	}
	return quotas, err
}

// quotaWarnings returns the readings that have been warned of, on all machines.
func (tx *Tx) quotaWarnings() (warned []model.QuotaReading) {
	var track quota.Track
	tx.each(asJSON(&track), func() { warned = append(warned, track.Warnings...) },
		`SELECT track FROM quotas UNION ALL SELECT value FROM hosts, json_each(quotas)`)
	return warned
}

func (tx *Tx) takeHostWarnings(since, now time.Time) (warnings []model.Quota) {
	warned := tx.quotaWarnings()
	for _, h := range tx.allHostTracks() {
		for i := range h.tracks {
			if track := &h.tracks[i]; !track.Latest.SeenAt.Before(since) && track.Latest.HoldsAt(now) && track.Warn(warned...) {
				warned, warnings = append(warned, track.Latest), append(warnings, h.report(i, now))
				tx.putHostTracks(h)
			}
		}
	}
	return warnings
}

func (c copier) putQuota(readings []model.QuotaReading) {
	if len(readings) == 0 {
		return
	}
	var tracks []quota.Track
	c.tx.get(asJSON(&tracks), `SELECT quotas FROM hosts WHERE name = ?`, c.host)
	for _, r := range readings {
		i := slices.IndexFunc(tracks, func(t quota.Track) bool { return t.Latest.QuotaWindow == r.QuotaWindow })
		if i < 0 && r.IsPlausible() && len(tracks) < maxHostWindows {
			i, tracks = len(tracks), append(tracks, quota.Track{})
		}
		if i >= 0 && tracks[i].Observe(r) {
			c.tx.hasNewQuota = true
		}
	}
	slices.SortFunc(tracks, func(a, b quota.Track) int {
		x, y := a.Latest, b.Latest
		return cmp.Or(cmp.Compare(x.Harness, y.Harness), cmp.Compare(x.Name, y.Name), x.Minutes-y.Minutes)
	})
	c.tx.putHostTracks(hostTracks{c.host, tracks})
}
