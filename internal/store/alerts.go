package store

import (
	"slices"

	"covey/internal/model"
)

// raiseAlert marks a watched run's session with an audit entry that is a warning or a limit hit.
func (tx *Tx) raiseAlert(e model.AuditEntry) {
	if e.Action != model.ActionWarn && e.Action != model.ActionLimit {
		return
	}
	if run := tx.readRun(e.RunID); run == nil || !run.IsWatched() {
		return
	}
	line := tx.editLineage(e.RunID)
	line[len(line)-1].Alert = model.Alert{Action: e.Action, Detail: e.Detail, Time: e.Time.UTC()}
}

// clearSeenAlert takes the mark off a session that has been prompted since: someone is at it again.
func clearSeenAlert(run *model.Run, steps []model.Step) {
	isLaterPrompt := func(s model.Step) bool { return s.Kind == model.StepPrompt && s.Time.After(run.Alert.Time) }
	if run.Alert.IsSet() && slices.ContainsFunc(steps, isLaterPrompt) {
		run.Alert = model.Alert{}
	}
}
