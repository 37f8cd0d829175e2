package view

import (
	"fmt"
	"strings"

	"covey/internal/model"
)

var checkStyles = map[model.CheckStatus]Style{
	model.CheckPending: Faint, model.CheckRunning: Cyan, model.CheckPassed: Green, model.CheckFailed: Red,
}

var checkIcons = map[model.CheckStatus]string{
	model.CheckPending: "·", model.CheckRunning: "●", model.CheckPassed: "✓", model.CheckFailed: "✗",
}

// Check says in a few words where a check stands, or returns "" if there is none.
func Check(check *model.Check) string {
	if check == nil {
		return ""
	}
	return checkStyles[check.Status].Paint("check ") + Verdict(check)
}

// Verdict is like Check, for a place that is labelled as the check's.
func Verdict(check *model.Check) string {
	words := verdict(check)
	if check != nil && len(check.Touched) > 0 {
		words += Yellow.Line(", but changes " + strings.Join(check.Touched, ", "))
	}
	return words
}

// CheckMark is like Check, for a row with little room. An exclamation mark says that the work changes the check.
func CheckMark(check *model.Check) string {
	if check == nil {
		return ""
	}
	mark := checkStyles[check.Status].Paint("check " + checkIcons[check.Status])
	if len(check.Touched) > 0 {
		mark += Alert.Paint("!")
	}
	return mark
}

func verdict(check *model.Check) string {
	if check == nil {
		return Faint.Paint("none")
	}
	words := string(check.Status)
	switch {
	case check.Status != model.CheckPending:
	case check.Attempts == 0:
		words = "not run yet"
	case check.Failure != "":
		words = "to run again, after a failure"
	default:
		words = "to run again"
	}
	if check.Attempts > 1 && (check.Status == model.CheckPassed || check.Status == model.CheckFailed) {
		words += fmt.Sprintf(" (run %d)", check.Attempts)
	}
	return checkStyles[check.Status].Paint(words)
}

// CheckOutput is the last lines of a failed check's output, or nothing for any other.
func CheckOutput(check *model.Check, count, width int) []string {
	if check == nil || check.Status != model.CheckFailed {
		return nil
	}
	return OutputTail(check.Output, count, width)
}

// OutputTail is the last lines of a command's output.
func OutputTail(output string, count, width int) (lines []string) {
	if output == "" {
		return nil
	}
	all := Wrap(output, max(width-2, 0))
	for _, line := range all[max(len(all)-count, 0):] {
		lines = append(lines, Faint.Paint("│ ")+line)
	}
	return lines
}
