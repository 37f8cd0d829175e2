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
	wanted         func(config.Notifications) bool
	// is reports whether a run that has left a status is a case of this. It is
	// asked again at the end of the burst, since the run may have moved on.
	is func(from model.Status, run model.Run) bool
}

// kinds has the most urgent first.
var kinds = []*kind{
	{"blocked", "needs you", "blocked", func(n config.Notifications) bool { return n.Blocked }, isBlocked},
	{"failed", "failed", "failed", func(n config.Notifications) bool { return n.Failed }, hasFailed},
	{"finished", "finished", "finished", func(n config.Notifications) bool { return n.Finished }, hasFinished},
	taskDone,
	{"teammate_idle", "went idle", "idle", func(n config.Notifications) bool { return n.TeammateIdle }, hasGoneIdle},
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
	return run.ParentID == "" && from == model.StatusRunning && run.Turn.State != model.TurnInterrupted &&
		(run.Status == model.StatusIdle || run.Status == model.StatusCompleted)
}
