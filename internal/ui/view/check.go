package view

import (
	"fmt"

	"covey/internal/model"
)

// Check says in a few words where a check stands, or returns "" if there is none.
func Check(check *model.Check) string {
	if check == nil {
		return ""
	}
	words := "check " + string(check.Status)
	if check.Attempts > 1 && check.Status != model.CheckPending && check.Status != model.CheckRunning {
		words += fmt.Sprintf(" (run %d)", check.Attempts)
	}
	styles := map[model.CheckStatus]Style{model.CheckPending: Faint, model.CheckRunning: Cyan, model.CheckPassed: Green, model.CheckFailed: Red}
	return styles[check.Status].Paint(words)
}
