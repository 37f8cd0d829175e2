package store

import (
	"slices"

	"covey/internal/model"
)

// raiseAlert marks a watched run's session with an audit entry that is a warning or a limit hit.
// One about all runs, as of a day's cost, marks the tree that was at work last.
func (tx *Tx) raiseAlert(e model.AuditEntry) {
	if e.Action != model.ActionWarn && e.Action != model.ActionLimit {
		return
	}
	if e.RunID == "" {
		tx.get(only(&e.RunID), `SELECT id FROM runs WHERE updated_at <= ? AND `+isLocal+` ORDER BY updated_at DESC LIMIT 1`, millis(e.Time))
	} else if run := tx.readLocalRun(e.RunID); run == nil || !run.IsWatched() {
		return
	}
	if line := tx.editLineage(e.RunID); len(line) > 0 {
		line[len(line)-1].Alert = model.Alert{Action: e.Action, Detail: e.Detail, Time: e.Time.UTC()}
	}
}

// clearSeenAlert takes the mark off a session that has been prompted since: someone is at it again.
func clearSeenAlert(run *model.Run, steps []model.Step) {
	isLaterPrompt := func(s model.Step) bool { return s.Kind == model.StepPrompt && s.Time.After(run.Alert.Time) }
	if run.Alert.IsSet() && slices.ContainsFunc(steps, isLaterPrompt) {
		run.Alert = model.Alert{}
	}
}
