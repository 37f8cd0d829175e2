package caller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.temporal.io/api/serviceerror"
	"golang.org/x/sync/errgroup"

	"covey/internal/model"
	"covey/internal/remote/fleet/batch"
)

const (
	// A batch is asked often while it changes, and less and less while it does not.
	shortestPoll, longestPoll = 200 * time.Millisecond, time.Second
	// listInterval is how often other callers' batches are looked for. That also shows that Temporal is there.
	listInterval = 5 * time.Second
	// listOverlap covers the lag of Temporal's list, and a clock that differs from its own.
	listOverlap = time.Minute
	// The first list reaches back, so that a machine that is new to the fleet can land a batch that has ended over a weekend.
	firstListReach, firstListLength = 72 * time.Hour, 50
	// Every beatInterval, at most beatsAtOnce heartbeats of a batch are read, in turn.
	beatInterval, beatsAtOnce = 2 * time.Second, 50
	// troublePause is the rest of a batch that cannot be read although Temporal answers.
	troublePause = 5 * time.Second
	callsAtOnce  = 16
)

// cursor is all that a feed needs to go on. Its size grows with the batches that have not ended, and not with their tasks.
type cursor struct {
	Batches map[string]*mark `json:"batches"`
	// ListedAt is when batches were last looked for. Told has those that were told to their end and may be listed again.
	ListedAt time.Time            `json:"listed_at,omitzero"`
	Told     map[string]time.Time `json:"told"`
}

// parseCursor starts over with one that it cannot read. The copies stay, since Temporal forgets the batches that have ended.
func parseCursor(text string) cursor {
	var c cursor
	isDamaged := func(m *mark) bool { return m == nil || m.Ended == nil || m.Asks == nil || m.Announced < 0 }
	if json.Unmarshal([]byte(text), &c) != nil || c.Batches == nil || c.Told == nil || slices.ContainsFunc(slices.Collect(maps.Values(c.Batches)), isDamaged) {
		return cursor{Batches: map[string]*mark{}, Told: map[string]time.Time{}}
	}
	return c
}

// feed follows the namespace's batches for one reader.
type feed struct {
	*Server
	cursor
	send     func(model.Changes) error
	followed map[string]*followed
}

// followed is a batch that has not been told to its end.
type followed struct {
	// tracker is nil until the batch has been read.
	*tracker
	due, beatsDue, abortCheckDue time.Time
	pause                        time.Duration
	nextBeat                     int
}

// run sends pages until ctx ends, or Temporal cannot be reached.
func (f *feed) run(ctx context.Context) error {
	for id := range f.Batches {
		f.followed[id] = &followed{}
	}
	if err := f.list(ctx); err != nil {
		return err
	}
	if err := f.emit(model.Changes{}); err != nil {
		return err
	}
	for listDue := time.Now().Add(listInterval); ; {
		if !time.Now().Before(listDue) {
			if err := f.list(ctx); err != nil {
				return err
			}
			listDue = time.Now().Add(listInterval)
		}
		for _, id := range f.news.take() {
			f.follow(id)
			if b := f.followed[id]; b != nil {
				b.due, b.pause = time.Time{}, 0
			}
		}
		next, err := f.pollDue(ctx, listDue)
		if err != nil {
			return err
		}
		select {
		case <-time.After(time.Until(next)):
		case <-f.news.wake:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (f *feed) list(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	now, since := time.Now(), f.ListedAt.Add(-listOverlap)
	if f.ListedAt.IsZero() {
		since = now.Add(-firstListReach)
	}
	ids, err := f.batches.RunningSince(ctx, since)
	if err != nil {
		return f.unreachable(err)
	}
	if f.ListedAt.IsZero() { // the newest come first, and the next list has all that run
		ids = ids[:min(len(ids), firstListLength)]
	}
	for _, id := range ids {
		f.follow(id)
	}
	f.ListedAt = now
	maps.DeleteFunc(f.Told, func(_ string, at time.Time) bool { return now.Sub(at) > 2*listOverlap })
	return nil
}

func (f *feed) follow(id string) {
	if _, isTold := f.Told[id]; !isTold && f.followed[id] == nil && len(id) == batchIDLength {
		f.followed[id], f.Batches[id] = &followed{}, newMark()
	}
}

// pollDue polls the batches that are due, and returns when the next one is, or else latest.
func (f *feed) pollDue(ctx context.Context, latest time.Time) (next time.Time, err error) {
	next = latest
	for id, b := range f.followed {
		if !time.Now().Before(b.due) {
			if err := f.recoverFrom(ctx, id, b, f.poll(ctx, id, b)); err != nil {
				return next, err
			}
		}
		if f.followed[id] != nil && b.due.Before(next) {
			next = b.due
		}
	}
	return next, nil
}

// recoverFrom keeps the fault of one batch from hiding the others.
func (f *feed) recoverFrom(ctx context.Context, id string, b *followed, fault error) error {
	switch {
	case fault == nil || ctx.Err() != nil:
		return fault
	case isNotFound(fault):
		reason := fmt.Sprintf("Temporal no longer has the batch; any finished work is on the remote's branches covey/fleet/%s/*", model.ShortID(id))
		return f.finish(id, model.Changes{Forgotten: map[string]string{id: reason}, Asks: withdrawn(f.Batches[id].Asks)})
	}
	if err := f.list(ctx); err != nil {
		return err
	}
	f.log.Warn("a batch cannot be read", "batch", id, "error", fault)
	b.due = time.Now().Add(troublePause)
	return nil
}

// poll sends what has changed in a batch.
func (f *feed) poll(ctx context.Context, id string, b *followed) error {
	progress, err := f.readProgress(ctx, id, b)
	if err != nil {
		return err
	}
	for !b.isAnnounced() {
		if err := f.emit(b.announce()); err != nil {
			return err
		}
	}
	if len(progress.Ended) > 0 {
		results, err := f.readResults(ctx, b.tree, progress.Ended[:min(len(progress.Ended), pageSize)])
		if err != nil {
			return err
		}
		// A long catch-up stays due, and takes turns with the other batches.
		if err := f.emit(b.end(results)); err != nil || len(results) < len(progress.Ended) {
			return err
		}
	}
	f.readBeats(ctx, b, progress.Live)
	page := b.update(progress)
	if !progress.EndedAt.IsZero() {
		return f.emitEnd(id, page)
	}
	hasChanged := !page.IsEmpty()
	if hasChanged || len(progress.Ended) > 0 {
		b.pause = 0
	}
	b.pause = min(max(b.pause*3/2, shortestPoll), longestPoll)
	b.due = time.Now().Add(b.pause)
	if !hasChanged {
		return nil
	}
	return f.emit(page)
}

// emitEnd sends a batch's last update, which has all the tasks that never started. Its own run is last, on a page of its own.
func (f *feed) emitEnd(id string, update model.Changes) error {
	if err := f.emit(model.Changes{Asks: update.Asks, Calls: update.Calls}); err != nil {
		return err
	}
	root := len(update.Runs) - 1
	for tasks := range slices.Chunk(update.Runs[:root], pageSize) {
		if err := f.emit(model.Changes{Runs: tasks}); err != nil {
			return err
		}
	}
	return f.finish(id, model.Changes{Runs: update.Runs[root:]})
}

// readProgress returns a batch's progress, less the results that were sent. The first time, it gives the batch its tracker.
func (f *feed) readProgress(ctx context.Context, id string, b *followed) (progress batch.Progress, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	wasAborted := false
	if now := time.Now(); now.After(b.abortCheckDue) { // before the progress, which is then final
		b.abortCheckDue = now.Add(listInterval)
		if wasAborted, err = f.batches.WasAborted(ctx, id); err != nil {
			return progress, err
		}
	}
	told := f.Batches[id].Ended.Total()
	if b.tracker != nil {
		progress, err = f.batches.Progress(ctx, id, told)
	} else {
		var t tree
		if t, progress, err = f.read(ctx, id); err == nil {
			b.tracker = newTracker(t, f.Batches[id], progress.Ended)
			progress.Ended = progress.Ended[min(told, len(progress.Ended)):]
		}
	}
	if wasAborted {
		progress.Stop, progress.EndedAt = model.Outcome{Status: model.StatusFailed, Reason: "its workflow was ended in Temporal"}, time.Now()
	}
	return progress, err
}

func (f *feed) readResults(ctx context.Context, t tree, tasks []int) ([]batch.Result, error) {
	results := make([]batch.Result, len(tasks))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(callsAtOnce)
	for i, task := range tasks {
		group.Go(func() (err error) {
			results[i], err = f.result(ctx, t, task)
			return err
		})
	}
	return results, group.Wait()
}

// result returns that of a task which has ended.
func (s *Server) result(ctx context.Context, t tree, task int) (batch.Result, error) {
	if !t.has(task) {
		return batch.Result{}, fmt.Errorf("batch %s has no task %d", t.ID, task)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	result, err := s.batches.Result(ctx, t.ID, task)
	result.Task = task
	return result, err
}

// readBeats renews the heartbeats of some live attempts. They are only for display, so one that cannot be read stays as it was.
func (f *feed) readBeats(ctx context.Context, b *followed, live []batch.Worker) {
	if len(live) == 0 || time.Now().Before(b.beatsDue) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, beatInterval)
	defer cancel()
	beats := make([]batch.Heartbeat, min(len(live), beatsAtOnce))
	var group errgroup.Group
	group.SetLimit(callsAtOnce)
	for i := range beats {
		task := live[(b.nextBeat+i)%len(live)].Task
		group.Go(func() (err error) {
			beats[i], err = f.batches.Heartbeat(ctx, b.ID, task)
			return err
		})
	}
	_ = group.Wait()
	b.nextBeat, b.beatsDue = b.nextBeat+len(beats), time.Now().Add(beatInterval)
	b.noteBeats(beats, live)
}

// finish sends the last page of a batch.
func (f *feed) finish(id string, page model.Changes) error {
	delete(f.followed, id)
	delete(f.Batches, id)
	f.Told[id] = time.Now()
	return f.emit(page)
}

func (f *feed) emit(page model.Changes) error {
	text, err := json.Marshal(f.cursor)
	if err != nil {
		return err
	}
	page.Cursor = string(text)
	return f.send(page)
}

func isNotFound(err error) bool {
	_, is := errors.AsType[*serviceerror.NotFound](err)
	return is
}
