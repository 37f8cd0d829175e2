package record

import (
	"strings"

	"covey/internal/harness/format/jsonscan"
	"covey/internal/harness/opencode/common"
	"covey/internal/model"
)

// CallID returns the id of the model call that a message records.
func CallID(messageID string) string { return common.Name + ":" + messageID }

// ModelName returns provider/model, or "" for no model.
func ModelName(providerID, modelID string) string {
	if modelID == "" {
		return ""
	}
	return strings.TrimPrefix(providerID+"/"+modelID, "/")
}

// Tokens are OpenCode's counts. But for Total, they never overlap in a supported release.
type Tokens struct {
	Total     int64 `json:"total"`
	Input     int64 `json:"input"`
	Output    int64 `json:"output"`
	Reasoning int64 `json:"reasoning"`
	Cache     struct {
		Read  int64 `json:"read"`
		Write int64 `json:"write"`
	} `json:"cache"`
}

// Scan reads the counts, and reports whether they are in the known form, be they zero.
func (t *Tokens) Scan(s *jsonscan.Scanner) (isKnown bool) {
	count := func() int64 { return int64(plausible(s.Number(), maxTokens)) }
	for key := range s.Members() {
		switch string(key) {
		case "total":
			t.Total = count()
		case "input":
			isKnown = '0' <= s.Peek() && s.Peek() <= '9'
			t.Input = count()
		case "output":
			t.Output = count()
		case "reasoning":
			t.Reasoning = count()
		case "cache":
			for key := range s.Members() {
				switch string(key) {
				case "read":
					t.Cache.Read = count()
				case "write":
					t.Cache.Write = count()
				}
			}
		}
	}
	return isKnown
}

// Counts returns the tokens as covey counts them.
func (t Tokens) Counts() model.Tokens {
	return model.Tokens{
		Input:      plausible(t.Input, maxTokens),
		Output:     plausible(t.Output, maxTokens) + plausible(t.Reasoning, maxTokens),
		CacheRead:  plausible(t.Cache.Read, maxTokens),
		CacheWrite: plausible(t.Cache.Write, maxTokens),
	}
}

// Cost returns a cost that OpenCode gives in dollars.
func Cost(dollars float64) model.USD { return model.Dollars(plausible(dollars, maxDollars)) }

// Bounds of plausible usage. A figure outside them is damage, and counts as none.
const (
	maxTokens  = 1 << 40
	maxDollars = 1e6
)

func plausible[N int64 | float64](n, limit N) N {
	if n < 0 || n > limit {
		return 0
	}
	return n
}
