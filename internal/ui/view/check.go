package view

import (
	"fmt"
	"strings"

	"covey/internal/model"
)

var checkStyles = map[model.CheckStatus]Style{
	model.CheckPending: Faint, model.CheckRunning: Cyan, model.CheckPassed: Green, model.CheckFailed: Red,
}

// Check says in a few words where a check stands, or returns "" if there is none.
func Check(check *model.Check) string {
	if check == nil {
		return ""
	}
	return checkStyles[check.Status].Paint("check ") + verdict(check)
}

func verdict(check *model.Check) string {
	if check == nil {
		return Faint.Paint("none")
	}
	words := string(check.Status)
	if check.Status == model.CheckPending {
		words = "not run yet"
	}
	if check.Attempts > 1 && (check.Status == model.CheckPassed || check.Status == model.CheckFailed) {
		words += fmt.Sprintf(" (run %d)", check.Attempts)
	}
	words = checkStyles[check.Status].Paint(words)
	if len(check.Touched) > 0 {
		words += Yellow.Line(", but changes " + strings.Join(check.Touched, ", "))
	}
	return words
}

// CheckOutput is the last lines of a failed check's output, or nothing for any other.
func CheckOutput(check *model.Check, count, width int) (lines []string) {
	if check == nil || check.Status != model.CheckFailed || check.Output == "" {
		return nil
	}
	all := Wrap(check.Output, max(width-2, 0))
	for _, line := range all[max(len(all)-count, 0):] {
		lines = append(lines, Faint.Paint("│ ")+line)
	}
	return lines
}
