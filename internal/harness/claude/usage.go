package claude

import (
	"cmp"
	"slices"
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
	Speed       string `json:"speed"`
	Geography   string `json:"inference_geo"`
	ServerTools struct {
		WebSearches int64 `json:"web_search_requests"`
	} `json:"server_tool_use"`
	Iterations []iteration `json:"iterations"`
}

// iteration is one pass of a model within a call.
type iteration struct {
	Type  string `json:"type"`
	Model string `json:"model"`
	usage
}

// appendCalls adds the model calls behind a response. A message's own counts
// leave out its advisors, and the attempts that a model declined before another
// took over. The first attempt has the response's name, since a stream opens
// with its counts; any other call is numbered by its place among the iterations.
func (r *response) appendCalls(calls []model.Call, m message, at time.Time, partial bool) []model.Call {
	if r.ID == "" || m.Model == syntheticModel {
		return calls
	}
	add := func(suffix string, call model.Call) {
		call.ID, call.DedupKey = r.callID(suffix)
		call.Time, call.USOnly = at, m.Usage.Geography == "us"
		calls = append(calls, call)
	}
	own := m.Usage.call(m.Model)
	own.Partial = partial
	passes := m.Usage.Iterations
	fallback := slices.IndexFunc(passes, func(it iteration) bool { return it.Type == "fallback_message" })
	// An attempt that was declined before any output is not charged.
	isDeclined := func(it iteration) bool { return it.Type == "message" && it.Output > 0 }
	first := slices.IndexFunc(passes[:max(fallback, 0)], isDeclined)
	if first < 0 {
		add("", own)
	}
	for n, it := range passes {
		suffix := "#" + strconv.Itoa(n)
		switch {
		case n == first:
			add("", it.call(cmp.Or(it.Model, m.Model)))
		case n == fallback && first >= 0:
			add(suffix, own)
		case n < fallback && isDeclined(it), it.Type == "advisor_message":
			add(suffix, it.call(cmp.Or(it.Model, m.Model)))
		}
	}
	return calls
}

func (u usage) context() int64 { return u.Input + u.CacheRead + u.CacheWrite }

// fill returns the tokens in the context. The counts of a call with several passes add them all up.
func (u usage) fill() int64 {
	for _, it := range slices.Backward(u.Iterations) {
		if it.Type == "message" || it.Type == "fallback_message" {
			return it.context()
		}
	}
	return u.context()
}

func (u usage) call(modelName string) model.Call {
	return model.Call{
		Model:        modelName,
		Tokens:       model.Tokens{Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite},
		CacheWrite1h: u.ByLifetime.OneHour,
		Fast:         u.Speed == "fast",
		WebSearches:  u.ServerTools.WebSearches,
	}
}
