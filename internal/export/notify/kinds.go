package notify

import (
	"covey/internal/config"
	"covey/internal/model"
)

// kind is a sort of change that is worth a notification.
type kind struct {
	// name is also the kind's key in the settings.
	name string
	// phrase follows a run's name, and plural a count.
	phrase, plural string
	enabled        func(config.Notifications) bool
	// matches reports whether a run that has left a status is of this kind. It is
	// called again at the flush, since the run may have moved on.
	matches func(from model.Status, run model.Run) bool
}

var blocked = &kind{
	name: "blocked", phrase: "needs you", plural: "blocked", matches: isBlocked,
	enabled: func(n config.Notifications) bool { return n.Blocked },
}

// kinds has the most urgent first.
var kinds = []*kind{
	blocked,
	alerted,
	quotaLow,
	{
		name: "failed", phrase: "failed", plural: "failed", matches: hasFailed,
		enabled: func(n config.Notifications) bool { return n.Failed },
	},
	{
		name: "finished", phrase: "finished", plural: "finished", matches: hasFinished,
		enabled: func(n config.Notifications) bool { return n.Finished },
	},
	taskDone,
	{
		name: "teammate_idle", phrase: "went idle", plural: "idle", matches: hasGoneIdle,
		enabled: func(n config.Notifications) bool { return n.TeammateIdle },
	},
}

func isBlocked(_ model.Status, run model.Run) bool {
	return run.ParentID == "" && run.Status == model.StatusBlocked
}

func hasFailed(from model.Status, run model.Run) bool {
	return run.Status == model.StatusFailed && (!run.IsWatched() || run.ParentID == "" && from == model.StatusRunning)
}

func hasFinished(from model.Status, run model.Run) bool {
	if !run.IsWatched() {
		return run.IsGroup() && run.Status == model.StatusCompleted
	}
	wasStopped := run.Turn.State == model.TurnInterrupted || hasEndedAtLimit(run)
	return run.ParentID == "" && from == model.StatusRunning && !wasStopped &&
		(run.Status == model.StatusIdle || run.Status == model.StatusCompleted)
}
