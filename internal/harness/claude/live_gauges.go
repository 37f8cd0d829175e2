package claude

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

var _ harness.GaugeSource = (*Harness)(nil)

// gaugeInput is what Claude Code gives its status line. The hooks at the end of a turn get the window's size too.
type gaugeInput struct {
	SessionID  string `json:"session_id"`
	AgentID    string `json:"agent_id"`
	Transcript string `json:"transcript_path"`
	Model      struct {
		Name string `json:"display_name"`
	} `json:"model"`
	Cost struct {
		TimeInCalls float64 `json:"total_api_duration_ms"`
	} `json:"cost"`
	Context struct {
		Size   int64 `json:"context_window_size"`
		Latest usage `json:"current_usage"`
	} `json:"context_window"`
	Windows map[string]struct {
		Percent  *float64 `json:"used_percentage"`
		ResetsAt int64    `json:"resets_at"`
	} `json:"rate_limits"`
}

// ParseGauges implements harness.GaugeSource.
func (*Harness) ParseGauges(payload []byte, at time.Time) (harness.Gauges, bool) {
	var in gaugeInput
	// Most hooks have none, and their input can be large.
	if !bytes.Contains(payload, []byte(`"context_window"`)) || decode(payload, &in) != nil || in.SessionID == "" || in.AgentID != "" {
		return harness.Gauges{}, false
	}
	gauges := harness.Gauges{
		SessionID: in.SessionID, Model: in.Model.Name, Transcript: in.Transcript, Revision: fmt.Sprint(in.Cost.TimeInCalls),
		Context: model.ContextFill{Used: max(in.Context.Latest.context(), 0), Size: max(in.Context.Size, 0)},
		Quota:   []model.QuotaReading{},
	}
	for _, name := range slices.Sorted(maps.Keys(in.Windows)) {
		if w := in.Windows[name]; w.Percent != nil {
			gauges.Quota = appendReading(gauges.Quota, name, *w.Percent, w.ResetsAt, at)
			gauges.Revision += fmt.Sprint(" ", *w.Percent)
		}
	}
	return gauges, true
}
