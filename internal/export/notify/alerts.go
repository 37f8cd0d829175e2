package notify

import (
	"time"

	"covey/internal/config"
	"covey/internal/model"
)

// alerted is about a session's alert, and not about its status.
var alerted = &kind{
	name: "runaway", phrase: "may be running away", plural: "running away",
	enabled: func(n config.Notifications) bool { return n.Runaway },
	matches: func(_ model.Status, run model.Run) bool { return run.Alert.IsSet() },
}

// hasNewAlert reports whether a run's alert was raised since the start, and is seen for the first time.
func (n *Notifier) hasNewAlert(run model.Run) bool {
	if !run.Alert.Time.After(n.started) {
		delete(n.seenAlerts, run.ID)
		return false
	}
	seen := n.seenAlerts[run.ID]
	n.seenAlerts[run.ID] = run.Alert.Time
	return !run.Alert.Time.Equal(seen)
}

// hasEndedAtLimit reports whether a run has done nothing much since it reached a limit. It may work on after a refused subagent.
func hasEndedAtLimit(run model.Run) bool {
	const timeToStop = 5 * time.Second
	return run.Alert.Action == model.ActionLimit && run.UpdatedAt.Sub(run.Alert.Time) < timeToStop
}

// withAlert has a change tell of an alert.
func (c Change) withAlert(alert model.Alert) Change {
	c.Detail = safeLine(alert.Detail, 200)
	if alert.Action == model.ActionLimit {
		c.phrase = "has reached a limit"
	}
	return c
}
