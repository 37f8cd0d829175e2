package store

import (
	"context"
	"sync"
	"time"

	"covey/internal/model"
	"covey/internal/policy/quota"
)

const (
	// maxQuotaWindows bounds the windows that are kept of one harness. Those that were seen last stay.
	maxQuotaWindows = 16
	// maxClockSkew is how far ahead a reading's time may be. One from the future would shut out all true ones.
	maxClockSkew = time.Minute
)

// PutQuota takes in readings, in any order.
func (tx *Tx) PutQuota(readings ...model.QuotaReading) {
	for _, r := range readings {
		var track quota.Track
		isKnown := tx.get(asJSON(&track), `SELECT track FROM quotas WHERE harness = ? AND name = ? AND minutes = ?`, r.Harness, r.Name, r.Minutes)
		r.ResetsAt, r.SeenAt = storedTime(r.ResetsAt), storedTime(r.SeenAt)
		if time.Until(r.SeenAt) > maxClockSkew || !track.Observe(r) {
			continue
		}
		tx.putTrack(track)
		tx.hasNewQuota = true
		if !isKnown {
			tx.exec(`DELETE FROM quotas WHERE harness = ?1 AND (name, minutes) NOT IN (
				SELECT name, minutes FROM quotas WHERE harness = ?1 ORDER BY seen_at DESC LIMIT ?2)`, r.Harness, maxQuotaWindows)
		}
	}
}

func (tx *Tx) putTrack(track quota.Track) {
	r := track.Latest
	tx.exec(`REPLACE INTO quotas (harness, name, minutes, seen_at, track) VALUES (?, ?, ?, ?, ?)`,
		r.Harness, r.Name, r.Minutes, millis(r.SeenAt), jsonColumn{&track})
}

const selectTracks = `SELECT track FROM quotas WHERE seen_at >= ? ORDER BY harness, name, minutes`

// QuotaTracks returns what is kept of each window, by harness, with the main limit and the shortest window first.
func (s *Store) QuotaTracks(ctx context.Context) ([]quota.Track, error) {
	return collect(ctx, s.reader, asJSON[quota.Track], selectTracks, 0)
}

// TakeQuotaWarnings returns the windows, of those read since some time, that are due a warning. It returns none twice,
// not even if several machines read it.
func (s *Store) TakeQuotaWarnings(ctx context.Context, since time.Time) (warnings []model.Quota, err error) {
	err = s.Write(ctx, func(tx *Tx) {
		var track quota.Track
		var due []quota.Track
		now := time.Now()
		warned := tx.quotaWarnings()
		tx.each(asJSON(&track), func() {
			if track.Latest.HoldsAt(now) && track.Warn(warned...) {
				due = append(due, track)
			}
		}, selectTracks, millis(since))
		for _, track := range due {
			tx.putTrack(track)
			warnings = append(warnings, track.Report(now))
		}
		warnings = append(warnings, tx.takeHostWarnings(since, now)...)
	})
	return warnings, err
}

// QuotaChanged returns a channel that is closed once another reading is stored.
func (s *Store) QuotaChanged() <-chan struct{} { return s.newQuota.next() }

// broadcast wakes all who wait for something to happen. Its zero value is ready for use.
type broadcast struct {
	mu   sync.Mutex
	done chan struct{}
}

func (b *broadcast) next() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.done == nil {
		b.done = make(chan struct{})
	}
	return b.done
}

func (b *broadcast) wake() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.done != nil {
		close(b.done)
		b.done = nil
	}
}
