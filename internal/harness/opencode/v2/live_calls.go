package v2

import (
	"encoding/json"

	"covey/internal/harness"
	"covey/internal/model"
)

// ParseCalls returns each report of a model call in the events that plugin/checkpoints.ts passes on.
func ParseCalls(events []json.RawMessage) (calls []model.Call) {
	r := newReporter("", func(e harness.Event) {
		if e.Call != nil {
			calls = append(calls, *e.Call)
		}
	})
	for _, raw := range events {
		var e event
		if json.Unmarshal(raw, &e) == nil {
			r.observe(e)
		}
	}
	return calls
}
