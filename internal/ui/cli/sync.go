package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/charmbracelet/x/ansi"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/ui/view"
)

// syncIndex waits until the store covers all that is on disk, with a progress bar if that takes a while.
func (a *App) syncIndex(ctx context.Context, c *client.Client) error {
	return a.withProgress(func() error { return c.Sync(ctx) }, func() string {
		if progress, err := c.IndexProgress(ctx); err == nil && progress.Total > 0 {
			return view.Indexing(progress)
		}
		return ""
	})
}

// withProgress calls wait. Meanwhile it shows on a terminal what progressLine returns, unless that is empty.
func (a *App) withProgress(wait func() error, progressLine func() string) error {
	ended := make(chan error, 1)
	go func() { ended <- wait() }()
	tick := time.NewTicker(150 * time.Millisecond)
	defer tick.Stop()
	for shown := false; ; {
		select {
		case err := <-ended:
			if shown {
				fmt.Fprint(a.Stderr, "\r"+ansi.EraseLineRight)
			}
			return err
		case <-tick.C:
		}
		if !a.errOut.terminal {
			continue
		}
		if line := progressLine(); line != "" {
			fmt.Fprint(a.errOut, "\r"+view.Cut(line, max(a.errOut.width-1, 0)))
			fmt.Fprint(a.Stderr, ansi.EraseLineRight)
			shown = true
		}
	}
}

// refresh is like syncIndex, and then probes what is alive.
func (a *App) refresh(ctx context.Context, c *client.Client) error {
	if err := a.syncIndex(ctx, c); err != nil {
		return err
	}
	return c.Look(ctx)
}

// findRun finds a run, and waits for the index only if it must.
func (a *App) findRun(ctx context.Context, c *client.Client, ref string) (model.RunDetail, error) {
	run, err := c.Run(ctx, ref)
	if !model.IsNotFound(err) {
		return run, err
	}
	if err := a.syncIndex(ctx, c); err != nil {
		return run, err
	}
	return c.Run(ctx, ref)
}

// findRuns finds all runs before anything is done to one.
func (a *App) findRuns(ctx context.Context, c *client.Client, refs []string) (runs []model.Run, err error) {
	for _, ref := range refs {
		detail, err := a.findRun(ctx, c, ref)
		if err != nil {
			return nil, err
		}
		runs = append(runs, detail.Run)
	}
	return runs, nil
}
