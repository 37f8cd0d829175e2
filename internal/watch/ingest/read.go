package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
)

const (
	mostReaders = 4
	// A transaction holds about commitWeight calls and steps, or what was read in commitPause.
	commitWeight, commitPause = 36_000, 2 * time.Second
	// mostReasons bounds the sorts of skipped entry that are kept of a source.
	mostReasons = 20
	// longestSetback bounds the pause, which doubles, before a source that cannot be read is tried again.
	longestSetback = 10 * time.Minute
)

// setback says when to try a source again.
type setback struct {
	pause time.Duration
	due   time.Time
}

// update is a chunk, and the state of its source after it.
type update struct {
	harness.Chunk
	source store.Source
}

// readRound reads some sources to their ends, while the store takes in what has been read.
func (x *Index) readRound(ctx context.Context, jobs []job) error {
	if len(jobs) == 0 {
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	updates, batches := make(chan update, 2*mostReaders), make(chan []update)
	var taken atomic.Int64
	var readers errgroup.Group
	for range min(len(jobs), runtime.GOMAXPROCS(0), mostReaders) {
		readers.Go(func() error {
			for i := taken.Add(1) - 1; i < int64(len(jobs)); i = taken.Add(1) - 1 {
				if err := x.read(ctx, &jobs[i], updates); err != nil {
					return err
				}
				x.done.Add(jobs[i].size)
			}
			return nil
		})
	}
	group.Go(func() error {
		defer close(updates)
		return readers.Wait()
	})
	group.Go(func() error { return gather(ctx, updates, batches) })
	group.Go(func() error { return x.write(ctx, batches) })
	if err := group.Wait(); err != nil {
		return err
	}
	for _, j := range jobs {
		x.stamps[j.path] = j.stamp
		if j.failed {
			pause := min(max(2*x.unreadable[j.path].pause, sweepPause), longestSetback)
			x.unreadable[j.path] = setback{pause, time.Now().Add(pause)}
		} else {
			delete(x.unreadable, j.path)
		}
	}
	return nil
}

// read sends the news of one source. A source that cannot be read is no error of the round's.
func (x *Index) read(ctx context.Context, j *job, updates chan<- update) (err error) {
	source := store.Source{Path: j.path}
	if _, known := x.stamps[j.path]; known {
		if source, err = x.store.Source(ctx, j.path); err != nil {
			return err
		}
	}
	before := source
	source.Harness, source.Size, source.Problem = j.historian.Info().Name, cmp.Or(j.size, source.Size), ""
	send := func(chunk harness.Chunk) error {
		select {
		case updates <- update{chunk, source}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	// A chunk is held back until the next, so that the last can carry the stamp.
	var held *harness.Chunk
	err = x.guarded(j.path, func() error {
		return j.historian.Read(ctx, j.path, source.Position, func(chunk harness.Chunk) (err error) {
			if held != nil {
				err = send(*held)
			}
			held = &chunk
			advance(&source, chunk, j.modified)
			return err
		})
	})
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil || errors.Is(err, fs.ErrNotExist):
		source.Stamp = j.stamp
	default:
		source.Problem, j.failed = err.Error(), true
	}
	if held == nil {
		if source.Stamp == before.Stamp && source.Problem == before.Problem {
			return nil
		}
		held = new(harness.Chunk)
	}
	return send(*held)
}

// guarded keeps a reader's panic over one file from ending the daemon and its workers.
func (x *Index) guarded(path string, read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			x.log.Error("a reader panicked", "source", path, "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("covey's reader failed: %v", cause)
		}
	}()
	return read()
}

// advance moves a source, which was last modified at a given time, past a chunk.
func advance(source *store.Source, chunk harness.Chunk, modified time.Time) {
	source.Position, source.Version = chunk.Position, cmp.Or(chunk.Version, source.Version)
	if source.Skips = slices.Clone(source.Skips); chunk.Restarted {
		source.Skips = nil
	}
	for _, skip := range chunk.Skips {
		loss := lossOf(skip)
		index := func() int {
			return slices.IndexFunc(source.Skips, func(s model.Skipped) bool { return s.Reason == skip.Reason && s.Loss == loss })
		}
		if index() < 0 && len(source.Skips) >= mostReasons {
			skip.Reason = "other reasons"
		}
		if index() < 0 {
			source.Skips = append(source.Skips, model.Skipped{Reason: skip.Reason, First: skip.Where, Loss: loss})
		}
		known := &source.Skips[index()]
		known.Until = modified.UTC()
		if known.Count == 0 || known.First != skip.Where { // a database's row can be read again
			known.Count++
		}
	}
}

func lossOf(skip harness.Skip) model.Loss {
	switch {
	case !skip.Lossy:
		return ""
	case skip.Damaged:
		return model.LossDamaged
	}
	return model.LossUnknownLayout
}

// gather joins updates into batches. A transaction rewrites much of each index however small it is, so they are few and large.
func gather(ctx context.Context, updates <-chan update, batches chan<- []update) error {
	defer close(batches)
	for open := true; open; {
		var batch []update
		for weight, begun := 0, time.Now(); weight < commitWeight && time.Since(begun) < commitPause; {
			var u update
			if u, open = <-updates; !open {
				break
			}
			batch = append(batch, u)
			for _, s := range u.Sessions {
				weight += len(s.Calls) + len(s.Steps)
			}
		}
		select {
		case batches <- batch:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// write stores each batch in a transaction.
func (x *Index) write(ctx context.Context, batches <-chan []update) error {
	folders := folderCache{}
	for batch := range batches {
		if len(batch) == 0 {
			continue
		}
		err := x.store.Write(ctx, func(tx *store.Tx) {
			for n, u := range batch {
				for i := range u.Sessions {
					s := &u.Sessions[i]
					tx.PutSession(u.source.Harness, u.source.Path, folders.of(s), s)
				}
				for _, link := range u.Links {
					tx.PutLink(u.source.Harness, link)
				}
				for _, fact := range u.TeamFacts {
					tx.AddTeamFact(u.source.Harness, fact)
				}
				tx.PutSource(u.source)
				batch[n] = update{} // its memory is needed for the next batch
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
