package mirror

import (
	"regexp"
	"slices"
	"sync"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

const (
	// maxLineBytes bounds the texts that lists show, and maxResultBytes a run's result.
	maxLineBytes   = 4 << 10
	maxResultBytes = 1 << 20
	// maxCount keeps sums of tokens far from overflow, and maxCost those of money.
	maxCount = 1 << 36
	maxCost  = 100_000 * model.Dollar
)

// isID holds an id to what is safe in a URL and as a command's argument.
func isID(s string) bool { return idPattern().MatchString(s) }

var idPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9A-Za-z][\w.-]{0,63}$`) })

// tidy leaves in a page only what every reader of the store can take. One odd item must not hold up the rest,
// so that is mended or, without a proper id, left out.
func tidy(page model.Changes) model.Changes {
	page.Runs, page.Parents = keep(page.Runs, tidyRun), keep(page.Parents, tidyRun)
	page.Asks, page.Teams = keep(page.Asks, tidyAsk), keep(page.Teams, tidyTeam)
	page.Calls, page.Quota = keep(page.Calls, tidyEntry), keep(page.Quota, tidyReading)
	for id, reason := range page.Forgotten {
		page.Forgotten[id] = text.Head(reason, maxLineBytes)
	}
	return page
}

// keep mends each item, and returns those for which that works.
func keep[T any](items []T, mend func(*T) bool) []T {
	kept := items[:0]
	for i := range items {
		if mend(&items[i]) {
			kept = append(kept, items[i])
		}
	}
	return kept
}

func tidyRun(r *model.Run) bool {
	cutLines(&r.Harness, &r.Agent, &r.Model, &r.SessionID, &r.Title, &r.Cwd, &r.Project, &r.Reason, &r.Activity, &r.Handle, &r.Branch, &r.Machine)
	r.Result = text.Head(r.Result, maxResultBytes)
	clampTimes(&r.CreatedAt, &r.UpdatedAt, &r.StatusSince, r.StartedAt, r.EndedAt)
	r.Status = knownStatus(r.Status, r.EndedAt)
	if r.Status.Ended() && r.EndedAt == nil && !r.UpdatedAt.IsZero() {
		r.EndedAt = new(r.UpdatedAt)
	}
	return isID(r.ID)
}

func tidyAsk(a *model.Ask) bool {
	clampTimes(&a.CreatedAt)
	return isID(a.ID)
}

func tidyTeam(t *model.Team) bool {
	cutLines(&t.Name, &t.Reason)
	clampTimes(&t.StartedAt, t.EndedAt)
	t.Status = knownStatus(t.Status, t.EndedAt)
	return isID(t.ID)
}

func tidyEntry(e *model.LedgerEntry) bool {
	c := &e.Call
	cutLines(&c.Model, &e.Worker)
	clampTimes(&c.Time)
	for _, count := range []*int64{&c.Input, &c.Output, &c.CacheRead, &c.CacheWrite, &c.CacheWrite1h, &c.WebSearches, &c.SumOf} {
		*count = min(max(*count, 0), maxCount)
	}
	c.ReportedCost = min(max(c.ReportedCost, 0), maxCost)
	return true
}

func tidyReading(r *model.QuotaReading) bool {
	cutLines(&r.Harness, &r.Name)
	return r.IsPlausible()
}

// knownStatus stands in for a status that only a newer covey has.
func knownStatus(status model.Status, endedAt *time.Time) model.Status {
	switch {
	case slices.Contains(model.Statuses, status):
		return status
	case endedAt != nil:
		return model.StatusCompleted
	}
	return model.StatusRunning
}

func cutLines(lines ...*string) {
	for _, line := range lines {
		*line = text.Head(*line, maxLineBytes)
	}
}

// clampTimes keeps times, unless nil or zero, within the years that JSON can write in every zone.
func clampTimes(times ...*time.Time) {
	earliest, latest := time.Unix(1, 0), time.Date(9000, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, t := range times {
		switch {
		case t == nil || t.IsZero():
		case t.Before(earliest):
			*t = earliest
		case t.After(latest):
			*t = latest
		}
	}
}
