// Package probe finds the agents that are alive on the machine, and decides
// their status from evidence. It keeps nothing on disk and needs no daemon.
package probe

import (
	"cmp"
	"slices"

	"covey/internal/model"
)

// Evidence is all that is known of a run that is alive.
type Evidence struct {
	// Signs holds at most one for each source.
	Signs []model.Sign
	// Subagents are its live subagents, whatever shows them.
	Subagents []Subagent
}

// Subagent is a live subagent, as evidence about its parent.
type Subagent struct {
	Name string
	model.Sign
}

// Judge ranks the evidence, and returns the sign that decides. Its status is
// running, blocked, idle, failed or unknown. Load and silence count for nothing.
func Judge(e Evidence) model.Sign {
	own := e.own()
	blocked, running := e.subagent(model.StatusBlocked), e.subagent(model.StatusRunning)
	switch {
	case blocked != nil:
		return model.Sign{Source: blocked.Source, Status: model.StatusBlocked, Reason: blocked.Name + ": " + blocked.Reason, Time: blocked.Time}
	case own.Status == model.StatusBlocked:
		return own
	case running != nil && own.Status != model.StatusFailed && !e.isWorking(own):
		return model.Sign{Source: running.Source, Status: model.StatusRunning, Reason: model.ReasonSubagent, Time: running.Time}
	case own.Status == "":
		return model.Sign{Source: model.SourceProcess, Status: model.StatusUnknown, Reason: "nothing shows what it is doing"}
	}
	return own
}

// own decides on the run itself.
//
// The harness's own record is right but may lag, and a screen is right when it
// is read. Hooks and transcripts tell of the past, and miss an Esc or a denial.
func (e Evidence) own() model.Sign {
	record := e.latest(model.SourceRegistry, model.SourceDaemon, model.SourcePlugin)
	screen, hook := e.latest(model.SourceScreen), e.latest(model.SourceHook)
	past := e.latest(model.SourceHook, model.SourceTranscript)

	sign := record
	switch {
	case record.Status == "":
		sign = e.latest(model.SourceScreen, model.SourceHook, model.SourceTranscript)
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
func (e Evidence) isWorking(own model.Sign) bool {
	turn := e.latest(model.SourceScreen, model.SourceHook, model.SourceTranscript)
	return own.Status == model.StatusRunning && turn.Status != model.StatusIdle && turn.Reason != model.ReasonSubagent
}

// latest returns the newest sign from some sources that gives a status.
func (e Evidence) latest(sources ...model.Source) (latest model.Sign) {
	for _, sign := range e.Signs {
		if sign.Status != "" && slices.Contains(sources, sign.Source) && (latest.Status == "" || sign.Time.After(latest.Time)) {
			latest = sign
		}
	}
	return latest
}

func (e Evidence) subagent(status model.Status) *Subagent {
	if i := slices.IndexFunc(e.Subagents, func(s Subagent) bool { return s.Status == status }); i >= 0 {
		return &e.Subagents[i]
	}
	return nil
}

// TranscriptSign is what the latest turn of a transcript says of a run that is alive.
func TranscriptSign(turn model.Turn) model.Sign {
	sign := model.Sign{Source: model.SourceTranscript, Time: turn.Time}
	switch turn.State {
	case model.TurnWorking, model.TurnReplying:
		sign.Status = model.StatusRunning
	case model.TurnAsking:
		sign.Status, sign.Reason = model.StatusBlocked, model.Ask{Kind: model.AskQuestion, Summary: cmp.Or(turn.Reason, "input needed")}.Reason()
	case model.TurnFailed:
		sign.Status, sign.Reason = model.StatusFailed, turn.Reason
	case model.TurnDone, model.TurnInterrupted:
		sign.Status = model.StatusIdle
	}
	return sign
}
