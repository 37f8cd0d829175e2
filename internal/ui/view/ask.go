package view

import (
	"cmp"
	"strconv"
	"strings"

	"covey/internal/model"
)

// AskKind says what an ask is. Only for a permission does the name of its tool add to that.
func AskKind(ask model.Ask) string {
	if ask.Kind != model.AskPermission {
		return string(ask.Kind)
	}
	return strings.TrimSpace(string(ask.Kind) + " " + ask.Tool)
}

// AskText shows all of an ask: its command, diff or plan under all else that decides its effect, or its questions with their options.
func AskText(ask model.Ask, width int) []string {
	if ask.Kind != model.AskQuestion || len(ask.Questions) == 0 {
		return append(circumstances(ask, width), Diff(cmp.Or(ask.Detail, ask.Summary), width)...)
	}
	var lines []string
	for _, question := range ask.Questions {
		lines = append(lines, questionText(question, nil, width)...)
	}
	return lines
}

// circumstances are what a call's command or diff does not tell.
func circumstances(ask model.Ask, width int) (lines []string) {
	if ask.Input == nil {
		return nil
	}
	oneLine := strings.Join(strings.Fields(cmp.Or(ask.Detail, ask.Summary)), " ")
	if !strings.Contains(oneLine, strings.TrimSuffix(ask.Summary, "…")) {
		lines = Wrap(ask.Summary, width)
	}
	for _, phrase := range append([]string{ask.Input.Elsewhere}, ask.Input.Caveats...) {
		if phrase != "" {
			lines = append(lines, Yellow.Wrap("! "+phrase, width)...)
		}
	}
	return lines
}

// Diff wraps text, and colours it if it is a diff.
func Diff(untrusted string, width int) []string {
	isDiff := strings.Contains(untrusted, "\n+") || strings.Contains(untrusted, "\n@@")
	var lines []string
	for line := range strings.Lines(untrusted) {
		style := Plain
		if isDiff {
			style = map[byte]Style{'+': Green, '-': Red, '@': Faint}[line[0]]
		}
		for _, part := range Wrap(line, width) {
			lines = append(lines, style.Paint(part))
		}
	}
	return lines
}

func questionText(question model.Question, ticked map[string]bool, width int) []string {
	lines := Wrap(question.Text, width)
	for i, option := range question.Options {
		box := ""
		if question.Multiple {
			box = map[bool]string{false: "[ ] ", true: "[x] "}[ticked[option.Label]]
		}
		lines = append(lines, Cut(Key(strconv.Itoa(i+1), box+Join(Plain.Line(option.Label), Faint.Line(option.Description))), width))
	}
	return lines
}

// Choices lists the choices of a dialog that is not a question, by number.
func Choices(ask model.Ask, width int) (lines []string) {
	if ask.Kind == model.AskQuestion {
		return nil
	}
	if ask.Kind == model.AskDialog {
		lines = Red.Wrap(unknownDialog(ask), width)
	}
	for i, choice := range ask.Actions {
		risk := ""
		if choice.Risk == model.RiskHigh && ask.Kind != model.AskDialog {
			risk = Red.Paint("high risk: ")
		}
		lines = append(lines, Cut(Key(strconv.Itoa(i+1), risk+Plain.Line(choice.Label)), width))
	}
	return lines
}

func unknownDialog(ask model.Ask) string {
	if len(ask.Actions) == 0 {
		return "covey does not know this dialog: answer it in its own terminal."
	}
	return "covey does not know this dialog, or what its choices do."
}

// Key shows a key and what it does.
func Key(key, action string) string { return Bold.Paint(key) + " " + action }

// AnswerWords returns a word for each choice of an ask that is covey's own, and nil for any other.
func AnswerWords(ask model.Ask) []string {
	switch ask.Kind {
	case model.AskPause:
		return []string{"continue", "retry", "skip", "stop"}
	case model.AskGuard:
		return []string{"go-on", "unguarded", "stop"}
	}
	return nil
}

// AnswerHint says how to answer an ask from a shell.
func AnswerHint(ask model.Ask) string {
	command := "covey answer " + model.ShortID(ask.ID)
	switch {
	case ask.Kind == model.AskError:
		return command + " dismiss"
	case AnswerWords(ask) != nil:
		return command + " " + strings.Join(AnswerWords(ask), "|")
	case ask.Kind == model.AskQuestion && len(ask.Questions) == 0:
		return command + " NUMBER|TEXT"
	case ask.Kind == model.AskQuestion:
		for _, question := range ask.Questions {
			command += map[bool]string{false: " NUMBER|TEXT", true: " NUMBER,...|TEXT"}[question.Multiple]
		}
		return command
	case ask.Kind == model.AskDialog && len(ask.Actions) == 0:
		return "covey open " + model.ShortID(ask.RunID)
	case ask.Kind == model.AskDialog:
		return command + " NUMBER"
	}
	answers := "allow|deny"
	if len(ask.Like()) > 0 {
		answers = "allow|like|deny"
	}
	if len(ask.Actions) > 0 {
		answers += "|NUMBER"
	}
	return command + " " + answers
}
