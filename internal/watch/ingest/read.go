package ingest

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"covey/internal/harness"
	"covey/internal/store"
)

const maxReaders = 4

// A small source that has long been still keeps no position. That would be a good part of its size, and save next to nothing.
const (
	smallSource = 16 << 10
	longStill   = 24 * time.Hour
)

// readRound reads some sources to their ends, while the store takes in what has been read.
func (x *Index) readRound(ctx context.Context, jobs []job) error {
	if len(jobs) == 0 {
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	updates := newUpdateQueue()
	group.Go(func() error {
		defer updates.close()
		return x.readAll(ctx, jobs, updates)
	})
	group.Go(func() error { return x.write(ctx, updates) })
	if err := group.Wait(); err != nil {
		return err
	}
	for _, j := range jobs {
		x.finish(j)
	}
	return nil
}

// readAll reads sources in parallel, and starts them in order.
func (x *Index) readAll(ctx context.Context, jobs []job, updates *updateQueue) error {
	var next atomic.Int64
	var readers errgroup.Group
	for range min(len(jobs), runtime.GOMAXPROCS(0), maxReaders) {
		readers.Go(func() error {
			for {
				i := int(next.Add(1) - 1)
				if i >= len(jobs) {
					return nil
				}
				if err := x.read(ctx, &jobs[i], updates); err != nil {
					return err
				}
				x.bytesDone.Add(jobs[i].size)
			}
		})
	}
	return readers.Wait()
}

// read sends what is new in one source. A source that cannot be read is no error of the round's.
func (x *Index) read(ctx context.Context, j *job, updates *updateQueue) error {
	before, err := x.storedSource(ctx, j.path)
	if err != nil {
		return err
	}
	source := before
	source.Harness = j.historian.Info().Name
	source.Size = cmp.Or(j.size, source.Size)
	read := j.historian.Read
	if skimmer, ok := j.historian.(harness.Skimmer); ok && j.maySkim {
		read = skimmer.Skim
	} else {
		source.Problem = ""
	}
	send := func(chunk harness.Chunk) error { return updates.put(ctx, &update{chunk, source}) }
	// A chunk is held back until the next, so that the last can carry the stamp.
	var held *harness.Chunk
	err = harness.Contain(func() error {
		return read(ctx, j.path, source.Position, func(chunk harness.Chunk) (err error) {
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
		isTranscript := held != nil && len(held.Sessions) > 0
		if isTranscript && source.Size <= smallSource && time.Since(j.modified) > longStill && len(source.Skips) == 0 {
			source.Position = nil
		}
	default:
		source.Problem = err.Error()
		j.failed = true
	}
	if held == nil {
		if source.Stamp == before.Stamp && source.Problem == before.Problem {
			return nil
		}
		held = new(harness.Chunk)
	}
	return send(*held)
}

// storedSource spares the store a query for a source that is new.
func (x *Index) storedSource(ctx context.Context, path string) (store.Source, error) {
	if _, isKnown := x.stamps[hashPath(path)]; !isKnown {
		return store.Source{Path: path}, nil
	}
	return x.store.Source(ctx, path)
}

// advance moves a source, which was last modified at a given time, past a chunk.
func advance(source *store.Source, chunk harness.Chunk, modified time.Time) {
	source.Position = chunk.Position
	source.Version = cmp.Or(chunk.Version, source.Version)
	source.Skips = slices.Clone(source.Skips) // an update that was sent shares them
	if chunk.Restarted {
		source.Skips = nil
	}
	for _, skip := range chunk.Skips {
		source.Skips = addSkip(source.Skips, skip, modified)
	}
}
