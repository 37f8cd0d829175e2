package claude

import (
	"cmp"
	"strconv"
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
	if m.ID == "" || m.Model == syntheticModel {
		return nil
	}
	own := m.Usage.call(Name+":"+m.ID, m.Model, at)
	own.Partial = partial
	calls := []model.Call{own}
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
