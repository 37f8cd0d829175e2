package search

import (
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"covey/internal/model"
	"covey/internal/store"
)

const (
	// A pass reads each transcript that has grown from its start. So passes take at most one part in
	// dutyCycle of the time, as far as the bounds of the rest between them allow.
	dutyCycle        = 200
	minRest, maxRest = 10 * time.Second, 5 * time.Minute
	// settleTime lets the command that has waited for the history have its answer first.
	settleTime = 2 * time.Second
	// backlogSize is how many bytes of unread history the index gives way to.
	backlogSize = 8 << 20

	// A batch ends at so many bytes of text, or so many runs.
	batchSize, batchRuns = 256 << 10, 200
	// The texts of a long trace are read a part at a time. Each takes a pass over the transcript, so there are few.
	minTextPart, maxTextParts = 500, 16
	// minFreeSpace is what the index leaves of the disk to the store.
	minFreeSpace = 64 << 20
)

// errInterrupted ends a pass whose file has been closed under it.
var errInterrupted = errors.New("the search index was closed")

func (x *Index) loop(ctx context.Context) {
	defer close(x.stopped)
	x.rest(ctx, settleTime)
	for ctx.Err() == nil {
		changed := x.config.Store.Changed()
		start := time.Now()
		err := x.runPass(ctx)
		rest := min(max(minRest, dutyCycle*time.Since(start)), maxRest)
		if err == nil {
			select {
			case <-changed:
			case <-x.hurry:
				continue
			case <-ctx.Done():
			}
		}
		x.rest(ctx, rest)
	}
}

// rest waits for a while, unless someone is in a hurry.
func (x *Index) rest(ctx context.Context, while time.Duration) {
	select {
	case <-time.After(while):
	case <-x.hurry:
	case <-ctx.Done():
	}
}

// runPass makes a pass, if the index is on, and tells those who wait how it went.
func (x *Index) runPass(ctx context.Context) (err error) {
	wasFailing := x.progress.get().problem != nil
	x.progress.update(func(s *state) { s.started = time.Now() })
	defer func() { x.progress.endPass(err) }()

	if isOn, err := x.config.IsEnabled(); err == nil {
		x.SetEnabled(isOn)
	} else if x.setting.Load() == settingUnknown {
		return err
	}
	err = x.pass(ctx)
	if isDamage(err) {
		x.config.Log.Warn("building the search index anew", "cause", err)
		x.discard(x.file.Load())
		err = x.pass(ctx)
	}
	if errors.Is(err, errInterrupted) {
		x.hurry.Notify()
		return nil
	}
	if err != nil && !wasFailing && ctx.Err() == nil {
		x.config.Log.Warn("the search index is not kept up", "error", err)
	}
	return err
}

// pass indexes the runs that have changed up to now. Those that change meanwhile are left to the next.
func (x *Index) pass(ctx context.Context) error {
	if x.setting.Load() == settingOff {
		return nil
	}
	if err := x.giveWay(ctx, x.progress.get().covered < 0); err != nil {
		return err
	}
	f, err := x.open(ctx)
	if err != nil {
		return err
	}
	seq, runs, err := x.dueRuns(ctx, f)
	if err != nil {
		return x.whileOpen(f, func() error { return err })
	}
	for done := 0; done < len(runs); {
		x.progress.update(func(s *state) { s.done, s.total = done, len(runs) })
		if err := x.giveWay(ctx, false); err != nil {
			return err
		}
		err := x.whileOpen(f, func() error {
			count, err := x.indexBatchLocked(ctx, f, runs[done:min(done+batchRuns, len(runs))])
			done += count
			return err
		})
		if err != nil {
			return err
		}
	}
	return x.whileOpen(f, func() error { return x.finishPassLocked(ctx, f, seq, len(runs)) })
}

// giveWay waits for the reading of history if much of it is left, or if that is not known yet, and then for those who wanted it.
func (x *Index) giveWay(ctx context.Context, isFirst bool) error {
	if read := x.config.History.Progress(); !isFirst && read.Total-read.Done < backlogSize {
		return nil
	}
	if err := x.config.History.Sync(ctx); err != nil {
		return storeError(err)
	}
	if x.waiters.Load() == 0 {
		x.rest(ctx, settleTime)
	}
	return ctx.Err()
}

// open opens the file, unless the index has been turned off.
func (x *Index) open(ctx context.Context) (*file, error) {
	x.writeMu.Lock()
	defer x.writeMu.Unlock()
	if x.setting.Load() == settingOff {
		return nil, errInterrupted
	}
	return x.openLocked(ctx)
}

// whileOpen calls write with writeMu held, unless a file has been closed.
func (x *Index) whileOpen(f *file, write func() error) error {
	x.writeMu.Lock()
	defer x.writeMu.Unlock()
	if x.file.Load() != f {
		return errInterrupted
	}
	return write()
}

// dueRuns returns the store's last change, and the runs that the file lacks something of.
func (x *Index) dueRuns(ctx context.Context, f *file) (seq int64, runs []store.RunChange, err error) {
	indexed, err := f.seq(ctx)
	if err != nil {
		return 0, nil, err
	}
	unreadable, err := f.unreadableRuns(ctx)
	if err != nil {
		return 0, nil, err
	}
	if seq, err = x.config.Store.Seq(ctx); err == nil {
		runs, err = x.config.Store.ChangedRuns(ctx, indexed)
	}
	if err != nil {
		return 0, nil, storeError(err)
	}
	for _, id := range unreadable {
		runs = append(runs, store.RunChange{ID: id})
	}
	return seq, runs, nil
}

// indexBatchLocked indexes the first of some runs, and returns how many.
func (x *Index) indexBatchLocked(ctx context.Context, f *file, runs []store.RunChange) (count int, err error) {
	if !x.config.Dir.HasRoom(minFreeSpace) {
		return 0, model.Conflict("the disk of covey's state folder has less than %s free", humanize.IBytes(minFreeSpace)).WithFix("Free some space there.")
	}
	var b batch
	for ; count < len(runs) && b.size < batchSize; count++ {
		if err := x.addRunLocked(ctx, f, &b, runs[count].ID); err != nil {
			return 0, err
		}
		b.seq = max(b.seq, runs[count].Seq)
	}
	return count, f.write(ctx, b)
}

// addRunLocked adds a run's new steps to a batch. It writes the batch whenever a long trace has filled it.
func (x *Index) addRunLocked(ctx context.Context, f *file, b *batch, runID string) error {
	page, err := f.page(ctx, runID)
	if err != nil {
		return err
	}
	steps, lastPage, err := x.config.Store.StepsAfter(ctx, runID, page)
	if err != nil {
		return storeError(err)
	}
	cursor := runCursor{id: runID, page: lastPage}
	steps = slices.DeleteFunc(steps, func(step model.Step) bool { return !isIndexed(step) })
	for part := range slices.Chunk(steps, max(minTextPart, len(steps)/maxTextParts+1)) {
		if b.size >= batchSize {
			if err := f.write(ctx, *b); err != nil {
				return err
			}
			*b = batch{}
		}
		isWanted := make(map[string]bool, len(part))
		for _, step := range part {
			isWanted[step.ID] = true
		}
		texts, err := x.config.History.Texts(ctx, runID, func(stepID string) bool { return isWanted[stepID] })
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			cursor.page, cursor.isUnreadable = page, true
		}
		for _, step := range part {
			b.add(newEntry(runID, step, texts[step.ID].Input))
		}
	}
	b.runs = append(b.runs, cursor)
	return nil
}

// finishPassLocked notes that a pass over some runs has covered the store up to a change.
func (x *Index) finishPassLocked(ctx context.Context, f *file, seq int64, runs int) error {
	unreadable, err := f.unreadableRuns(ctx)
	if err == nil && runs > batchRuns {
		err = f.checkpoint(ctx)
		debug.FreeOSMemory()
	}
	if err == nil {
		x.progress.update(func(s *state) { s.covered, s.unreadable, s.done, s.total = seq, len(unreadable), 0, 0 })
	}
	return err
}
