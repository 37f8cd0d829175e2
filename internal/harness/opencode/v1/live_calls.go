package v1

import (
	"encoding/json"

	"covey/internal/model"
)

// ParseCalls returns the model calls in the events that plugin/checkpoints.ts passes on.
func ParseCalls(events []json.RawMessage) (calls []model.Call) {
	for _, raw := range events {
		var e event
		if json.Unmarshal(raw, &e) != nil || e.Type != "message.updated" {
			continue
		}
		decoded(e, func(p struct{ Info message }) {
			if p.Info.isCall() {
				calls = append(calls, p.Info.call())
			}
		})
	}
	return calls
}
