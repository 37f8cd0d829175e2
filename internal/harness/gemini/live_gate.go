package gemini

import (
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"covey/internal/harness"
	"covey/internal/model"
)

var _ harness.SubagentFinder = (*Harness)(nil)

// ParseCheckpoint implements harness.GateSource. A chat file has each call before the next is made, so it is never waited for.
func (*Harness) ParseCheckpoint(payload []byte, _ model.Env) (model.Checkpoint, bool) {
	in, _ := parseHookInput(payload) // one that cannot be read has no stage
	at := model.Checkpoint{Stage: in.stage(), SessionID: in.SessionID, Cwd: in.Cwd, Transcript: in.Transcript}
	if in.Event == afterTool {
		at.Results = []string{harness.Digest([]byte(in.Tool), in.Input, processGroup().ReplaceAll(in.Response.Content, nil))}
	}
	return at, at.Stage != ""
}

// processGroup matches the line of a command's result that would make each differ from the last.
var processGroup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`Process Group PGID: \d+`) })

func (in hookInput) stage() model.Stage {
	switch in.Event {
	case beforeAgent:
		return model.StagePrompt
	case beforeModel:
		return model.StageModelCall
	case beforeTool:
		if in.Tool == subagentTool {
			return model.StageSpawn
		}
		return model.StageToolCall
	case sessionStart, afterTool:
		return model.StageReport
	case afterAgent:
		return model.StageEnded
	}
	return ""
}

// GateOutput implements harness.GateSource.
func (*Harness) GateOutput(_ []byte, clearance model.Clearance) []byte {
	if clearance.Signal == model.SignalRefuse {
		return hookOutput{Decision: "deny", Reason: clearance.Reason}.encode()
	}
	return hookOutput{Continue: new(false), StopReason: clearance.Reason}.encode()
}

// SubagentSources implements harness.SubagentFinder.
func (*Harness) SubagentSources(sessionID, transcript string) (sources []string) {
	folder := filepath.Join(filepath.Dir(transcript), filepath.Base(sessionID))
	entries, _ := os.ReadDir(folder) // there is none before the first subagent
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".jsonl" {
			sources = append(sources, filepath.Join(folder, entry.Name()))
		}
	}
	return sources
}
