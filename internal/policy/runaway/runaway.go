// Package runaway judges whether a session shows the signs of a runaway: a burst
// of subagents, a loop, or a burn rate far above the usual. It also works out
// the pace that lists show. docs/runaways.md gives the reason for each threshold.
package runaway

import (
	"fmt"
	"time"

	"covey/internal/model"
)

// Lookback is the longest time that any sign goes by.
const Lookback = loopWindow

const (
	burstSubagents = 20
	burstWindow    = time.Minute
)

// Tree is a root and its descendants, each before its children, with what they did in the Lookback.
type Tree []model.RecentRun

// Trees splits runs that are in tree order.
func Trees(runs []model.RecentRun) (trees []Tree) {
	for _, run := range runs {
		if run.ParentID == "" || len(trees) == 0 {
			trees = append(trees, nil)
		}
		trees[len(trees)-1] = append(trees[len(trees)-1], run)
	}
	return trees
}

// Root returns the run at the top.
func (t Tree) Root() model.Run { return t[0].Run }

// isWithin reports whether a time is in the window that ends now. One from a clock that is ahead is not.
func isWithin(t time.Time, window time.Duration, now time.Time) bool {
	return t.After(now.Add(-window)) && !t.After(now)
}

// Burst is the number of subagents that a tree has just started.
type Burst int

// Burst counts the harness's own subagents. Workers have a queue and limits.
func (t Tree) Burst(now time.Time) (started Burst) {
	for _, run := range t[1:] {
		if run.IsWatched() && isWithin(run.CreatedAt, burstWindow, now) {
			started++
		}
	}
	return started
}

// IsSign reports whether they are more than ordinary work starts.
func (b Burst) IsSign() bool { return b >= burstSubagents }

func (b Burst) String() string {
	return fmt.Sprintf("It started %d subagents within a minute", int(b))
}
