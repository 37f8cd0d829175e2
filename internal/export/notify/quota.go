package notify

import (
	"context"
	"slices"
	"time"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/policy/quota"
	"covey/internal/text"
)

// maxReadingAge is the age from which a reading is history, as is one in a transcript that is read late.
const maxReadingAge = 5 * time.Minute

// quotaLow is about a window of a subscription, and not about a run.
var quotaLow = &kind{
	name: "quota", plural: "low on quota", enabled: func(n config.Notifications) bool { return n.Quota },
	matches: func(model.Status, model.Run) bool { return false },
}

// isQuotaLow reports whether some window is due a warning, or a host's may be. An error leaves that to the next reading.
func (n *Notifier) isQuotaLow(ctx context.Context) bool {
	tracks, _ := n.store.QuotaTracks(ctx)
	ofHosts, _ := n.store.HostQuotas(ctx)
	isLow := func(q model.Quota) bool { return q.UsedPercent != nil && *q.UsedPercent >= quota.WarningLevels[0] }
	return slices.ContainsFunc(ofHosts, isLow) ||
		slices.ContainsFunc(tracks, func(t quota.Track) bool { return !t.Latest.SeenAt.Before(n.newsSince()) && t.Warn() })
}

func (n *Notifier) newsSince() time.Time {
	if oldest := time.Now().Add(-maxReadingAge); oldest.After(n.started) {
		return oldest
	}
	return n.started.Truncate(time.Millisecond) // as the store keeps times
}

// quotaWarnings returns those that are due. The store notes them, so that a later daemon does not repeat them.
func (n *Notifier) quotaWarnings(ctx context.Context) (changes []Change) {
	if !n.pendingQuota {
		return nil
	}
	warnings, err := n.store.TakeQuotaWarnings(ctx, n.newsSince())
	if err != nil {
		n.log.Warn("a warning about a quota waits for the next reading", "error", err)
		return nil
	}
	for _, q := range warnings {
		detail := "It resets " + model.ResetTime(*q.ResetsAt) + "."
		if !q.RunsOutAt.IsZero() {
			detail += " At this rate it runs out " + model.ResetTime(q.RunsOutAt) + "."
		}
		changes = append(changes, Change{
			Kind: quotaLow.name, Name: safeLine("The "+text.Window(q.QuotaWindow)+" quota of "+q.Harness, 60), Harness: q.Harness, Host: q.Host,
			Detail: detail, phrase: "is at " + text.Percent(*q.UsedPercent),
		})
	}
	return changes
}
