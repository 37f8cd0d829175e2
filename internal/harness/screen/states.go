package screen

import (
	"covey/internal/harness"
	"covey/internal/model"
)

// ReasonWorking is why a run is running when the screen says no more.
const ReasonWorking = "working"

// FolderUnknown follows a command whose call may name a folder that its dialog does not show.
const FolderUnknown = "\n\nThe screen does not show in which folder this runs."

// Running is the screen of a turn in progress.
func Running(reason string) harness.Screen {
	return harness.Screen{Status: model.StatusRunning, Reason: harness.Label(reason)}
}

// Retrying is the screen of a turn that waits to call the model again.
func Retrying(cause string) harness.Screen { return Running("retrying: " + cause) }

// Failed is the screen of a turn that ended in an error.
func Failed(message string) harness.Screen {
	return harness.Screen{Status: model.StatusFailed, Reason: harness.Label(message)}
}

// Idle is the screen of a session that waits for a prompt.
func Idle() harness.Screen { return harness.Screen{Status: model.StatusIdle} }

// Blocked is the screen of a dialog.
func Blocked(dialog model.Ask) harness.Screen {
	dialog.Summary = harness.Label(dialog.Summary)
	return harness.Screen{Status: model.StatusBlocked, Reason: dialog.Reason(), Dialog: &dialog}
}

// Asking is the screen of a question.
func Asking(tool string, question model.Question, actions []model.Choice) harness.Screen {
	return Blocked(model.Ask{
		Kind: model.AskQuestion, Tool: tool, Summary: question.Text, Questions: []model.Question{question}, Actions: actions,
	})
}

// Allow is a choice that approves one thing.
func Allow(label, keys string) model.Choice {
	return model.Choice{Label: label, Keys: keys, Risk: model.RiskMedium, Effect: model.EffectAllow}
}

// Grant is a choice that gives away more than one thing, or whose effect is not known.
func Grant(label, keys string) model.Choice {
	return model.Choice{Label: label, Keys: keys, Risk: model.RiskHigh, Effect: model.EffectOther}
}

// Deny is a refusal.
func Deny(label, keys string) model.Choice { return harmless(label, keys, model.EffectDeny) }

// Pick is an answer to a question.
func Pick(label, keys string) model.Choice { return harmless(label, keys, model.EffectPick) }

// Type is a choice that opens a field. It has no keys if the field is open.
func Type(label, keys string) model.Choice { return harmless(label, keys, model.EffectType) }

// Step is a choice that decides nothing by itself.
func Step(label, keys string) model.Choice { return harmless(label, keys, model.EffectOther) }

func harmless(label, keys string, effect model.Effect) model.Choice {
	return model.Choice{Label: label, Keys: keys, Risk: model.RiskLow, Effect: effect}
}
