package view

import (
	"fmt"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

const alertMark = "▲ "

// AlertMark goes before the title of a run. It is "" for one without an alert.
func AlertMark(run model.Run) string {
	if !run.Alert.IsSet() {
		return ""
	}
	return Red.Paint(alertMark)
}

// AlertText says what a run's alert is and how old, in lines of a width.
func AlertText(run model.Run, now time.Time, width int) []string {
	if !run.Alert.IsSet() {
		return nil
	}
	return Red.Wrap(fmt.Sprintf("%s%s (%s ago)", alertMark, text.Line(run.Alert.Detail, 400), text.Age(now.Sub(run.Alert.Time))), width)
}

// AlertCount says how many sessions have an alert, or is "" for none.
func AlertCount(n int) string {
	if n == 0 {
		return ""
	}
	return Red.Paint(alertMark + text.Plural(n, "alert"))
}
