package probe

import (
	"cmp"
	"slices"

	"covey/internal/model"
)

// Judge ranks the signs of a live run and those of its live subagents, and returns the sign that
// decides. Its status is running, blocked, idle, failed or unknown. Load and silence count for nothing.
func Judge(signs, subagents []model.Sign) model.Sign {
	if blocked, ok := firstWith(subagents, model.StatusBlocked); ok {
		return blocked
	}
	own := ownSign(signs)
	if own.Status == model.StatusBlocked || own.Status == model.StatusFailed || isWorking(own, signs) {
		return own
	}
	if running, ok := firstWith(subagents, model.StatusRunning); ok {
		running.Reason = model.ReasonSubagent
		return running
	}
	if own.Status == "" {
		return model.Sign{Source: model.SourceProcess, Status: model.StatusUnknown, Reason: "nothing shows what it is doing"}
	}
	return own
}

// ownSign decides on the run itself.
//
// The harness's own record is right but may lag, and a screen is right when it
// is read. Hooks and transcripts tell of the past, and miss an Esc or a denial.
func ownSign(signs []model.Sign) model.Sign {
	record := latest(signs, model.SourceRegistry, model.SourceDaemon, model.SourcePlugin)
	screen := latest(signs, model.SourceScreen)
	hook := latest(signs, model.SourceHook)
	past := latest(signs, model.SourceHook, model.SourceTranscript)

	sign := record
	switch {
	case record.Status == "":
		sign = latest(signs, model.SourceScreen, model.SourceHook, model.SourceTranscript)
	case screen.Status == model.StatusBlocked && !screen.Time.Before(record.Time):
		sign = screen
	case hook.Time.After(record.Time) && hook.Time.After(screen.Time) && hook.Status != model.StatusRunning:
		sign = hook // but one that says "running" may be late, and then nothing would correct it
	}
	switch {
	case sign.Status == model.StatusIdle && past.Status == model.StatusFailed:
		return past
	case sign.Status == model.StatusIdle && screen.Status == model.StatusFailed && past.Status == "":
		return screen
	case sign.Status == screen.Status && sign.Reason == "":
		sign.Reason = screen.Reason
	}
	return sign
}

// isWorking reports whether the run itself is at work. A record also says "running" for a run that only waits for its subagents.
func isWorking(own model.Sign, signs []model.Sign) bool {
	turn := latest(signs, model.SourceScreen, model.SourceHook, model.SourceTranscript)
	return own.Status == model.StatusRunning && turn.Status != model.StatusIdle && turn.Reason != model.ReasonSubagent
}

// latest returns the newest sign from some sources that gives a status.
func latest(signs []model.Sign, sources ...model.Source) model.Sign {
	var newest model.Sign
	for _, sign := range signs {
		if sign.Status == "" || !slices.Contains(sources, sign.Source) {
			continue
		}
		if newest.Status == "" || sign.Time.After(newest.Time) {
			newest = sign
		}
	}
	return newest
}

func firstWith(signs []model.Sign, status model.Status) (model.Sign, bool) {
	for _, sign := range signs {
		if sign.Status == status {
			return sign, true
		}
	}
	return model.Sign{}, false
}

// SubagentSign returns a subagent's sign as its parent shows it: the reason for a block names the subagent.
func SubagentSign(name string, sign model.Sign) model.Sign {
	if sign.Status == model.StatusBlocked {
		sign.Reason = name + ": " + sign.Reason
	}
	return sign
}

// TranscriptSign is what the latest turn of a transcript says of a run that is alive.
func TranscriptSign(turn model.Turn) model.Sign {
	sign := model.Sign{Source: model.SourceTranscript, Time: turn.Time}
	switch turn.State {
	case model.TurnWorking, model.TurnReplying:
		sign.Status = model.StatusRunning
	case model.TurnAsking:
		question := model.Ask{Kind: model.AskQuestion, Summary: cmp.Or(turn.Reason, "input needed")}
		sign.Status, sign.Reason = model.StatusBlocked, question.Reason()
	case model.TurnFailed:
		sign.Status, sign.Reason = model.StatusFailed, turn.Reason
	case model.TurnDone, model.TurnInterrupted:
		sign.Status = model.StatusIdle
	}
	return sign
}
