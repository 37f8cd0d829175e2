// Package alarm warns of watched sessions that show the signs of a runaway.
//
// It looks only after the store has changed, and only at the last few minutes,
// so it costs nothing while idle, and old history raises no warning. A warning
// is an entry in the audit log, which marks the session. It stops nothing.
package alarm

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"time"

	"covey/internal/model"
	"covey/internal/policy/runaway"
	"covey/internal/store"
)

const (
	// Looks take at most one part in dutyCycle of the time, as far as their interval's bounds allow.
	dutyCycle   = 50
	minInterval = time.Second
	maxInterval = 10 * time.Second
	// recheckInterval is the least time between two readings of one transcript for a loop.
	recheckInterval = 15 * time.Second
)

// Config is what an alarm works with.
type Config struct {
	Store *store.Store
	// Texts reads the whole texts of some of a run's steps from its transcript.
	Texts func(ctx context.Context, runID string, want func(stepID string) bool) (map[string]model.StepText, error)
	Log   *slog.Logger
}

// Alarm follows a store until it is closed.
type Alarm struct {
	config Config
	stop   context.CancelFunc
	wg     sync.WaitGroup

	// The loop owns the rest.
	episodes runaway.Episodes
	// checked holds when each run's transcript was last read.
	checked map[string]time.Time
}

// Start starts an alarm. The caller must Close it.
func Start(ctx context.Context, config Config) *Alarm {
	a := &Alarm{config: config, episodes: runaway.Episodes{}, checked: map[string]time.Time{}}
	ctx, a.stop = context.WithCancel(ctx)
	a.wg.Go(func() { a.loop(ctx) })
	return a
}

// Close stops the alarm.
func (a *Alarm) Close() error {
	a.stop()
	a.wg.Wait()
	return nil
}

func (a *Alarm) loop(ctx context.Context) {
	wasFailing := false
	for range a.config.Store.Updates(ctx, nil) {
		start := time.Now()
		err := a.look(ctx)
		if err != nil && !wasFailing && ctx.Err() == nil {
			a.config.Log.Warn("a runaway may go unnoticed", "error", err)
		}
		wasFailing = err != nil
		select {
		case <-time.After(min(max(minInterval, dutyCycle*time.Since(start)), maxInterval)):
		case <-ctx.Done():
			return
		}
	}
}

// look judges every session that has been at work. One that cannot be judged does not keep it from the others.
func (a *Alarm) look(ctx context.Context) error {
	recent, err := a.config.Store.Recent(ctx, time.Now().Add(-runaway.Lookback))
	now := time.Now()
	a.episodes.Forget(now)
	maps.DeleteFunc(a.checked, func(_ string, at time.Time) bool { return now.Sub(at) >= recheckInterval })
	for _, tree := range runaway.Trees(recent) {
		if tree.Root().IsWatched() {
			err = errors.Join(err, a.judge(ctx, tree, now))
		}
	}
	return err
}

func (a *Alarm) judge(ctx context.Context, tree runaway.Tree, now time.Time) error {
	root := tree.Root()
	a.episodes.Note(root.ID, root.Alert.Time) // an earlier daemon has warned, or the guard has
	sign, err := a.findSign(ctx, tree, now)
	if sign == nil {
		return err
	}
	if !a.episodes.IsOpen(root.ID, now) {
		warning := model.AuditEntry{Time: time.Now(), Action: model.ActionWarn, RunID: root.ID, Detail: sign.String()}
		if err := a.config.Store.Write(ctx, func(tx *store.Tx) { tx.Audit(warning) }); err != nil {
			return err
		}
	}
	a.episodes.Note(root.ID, now)
	return nil
}

// findSign returns the first sign that a tree shows, or nil. It fetches what is dear only for one that may.
func (a *Alarm) findSign(ctx context.Context, tree runaway.Tree, now time.Time) (fmt.Stringer, error) {
	if burst := tree.Burst(now); burst.IsSign() {
		return burst, nil
	}
	if burn := tree.Burn(now); burn.IsSign(0) {
		past, err := a.config.Store.PastPaces(ctx, burn.Model, now.Add(-runaway.UsualPeriod), now.Add(-runaway.Lookback))
		if err != nil {
			return nil, err
		}
		if burn.IsSign(runaway.Usual(past)) {
			return burn, nil
		}
	}
	for _, loop := range tree.Loops(now) {
		if _, isChecked := a.checked[loop.Run.ID]; isChecked {
			continue
		}
		a.checked[loop.Run.ID] = now
		texts, err := a.config.Texts(ctx, loop.Run.ID, loop.Has)
		if err != nil {
			return nil, err
		}
		if loop.IsSign(texts) {
			return loop, nil
		}
	}
	return nil, nil
}
