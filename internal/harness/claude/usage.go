package claude

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"covey/internal/model"
)

// syntheticModel marks a message that Claude Code wrote itself.
const syntheticModel = "<synthetic>"

type usage struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	ByLifetime struct {
		OneHour int64 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
	Iterations []iteration `json:"iterations"`
}

// iteration is one pass of a model within a call.
type iteration struct {
	Type  string `json:"type"`
	Model string `json:"model"`
	usage
}

// calls returns the model calls behind a message: its own, then those of its
// advisors, whose tokens are not in the message's counts. An advisor's call is
// numbered by its place among the iterations.
func (m message) calls(at time.Time, partial bool) []model.Call {
	return m.appendCalls(nil, at, partial)
}

func (m message) appendCalls(calls []model.Call, at time.Time, partial bool) []model.Call {
	if m.ID == "" || m.Model == syntheticModel {
		return calls
	}
	own := m.Usage.call(Name+":"+m.ID, m.Model, at)
	own.Partial = partial
	calls = append(calls, own)
	for n, it := range m.Usage.Iterations {
		if it.Type == "advisor_message" {
			calls = append(calls, it.call(own.ID+"#"+strconv.Itoa(n), cmp.Or(it.Model, m.Model), at))
		}
	}
	return calls
}

func (u usage) call(id, modelName string, at time.Time) model.Call {
	return model.Call{
		ID:           id,
		Model:        modelName,
		Time:         at,
		Tokens:       model.Tokens{Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite},
		CacheWrite1h: u.ByLifetime.OneHour,
	}
}

// modelUsage is Claude Code's own sum of its calls to one model.
type modelUsage struct {
	Input        int64 `json:"inputTokens"`
	Output       int64 `json:"outputTokens"`
	CacheRead    int64 `json:"cacheReadInputTokens"`
	CacheWrite   int64 `json:"cacheCreationInputTokens"`
	CacheWrite1h int64 `json:"cacheCreationEphemeral1hInputTokens"`
}

// unlistedCalls returns, as one call per model, what a turn's result says was
// used beyond the turn's messages. Compaction and the reading of a web page
// call a model, and are in neither the stream nor the transcript.
func unlistedCalls(result record, listed []model.Call) []model.Call {
	rest := map[string]model.Call{}
	for name, u := range result.TurnUsage {
		name, _, _ = strings.Cut(name, "[") // claude-opus-5-5[1m] picks a context size
		call := rest[name]
		call.Input += u.Input
		call.Output += u.Output
		call.CacheRead += u.CacheRead
		call.CacheWrite += u.CacheWrite
		call.CacheWrite1h += u.CacheWrite1h
		rest[name] = call
	}
	for _, known := range listed {
		call, ok := rest[known.Model]
		if !ok {
			return nil // behind a gateway the names can differ, and all would count twice
		}
		call.Input = max(call.Input-known.Input, 0)
		call.Output = max(call.Output-known.Output, 0)
		call.CacheRead = max(call.CacheRead-known.CacheRead, 0)
		call.CacheWrite = max(call.CacheWrite-known.CacheWrite, 0)
		call.CacheWrite1h = min(max(call.CacheWrite1h-known.CacheWrite1h, 0), call.CacheWrite)
		rest[known.Model] = call
	}
	var calls []model.Call
	for _, name := range slices.Sorted(maps.Keys(rest)) {
		if call := rest[name]; call.Total() > 0 {
			call.ID, call.Model, call.Time = Name+":"+result.UUID+"#"+name, name, result.Timestamp
			calls = append(calls, call)
		}
	}
	return calls
}
