package v1

import (
	"encoding/json"
	"io"

	"covey/internal/harness/opencode/common"
)

// gateEvent is covey's own: the plugin holds a model call.
const gateEvent = "covey.gate"

// event is about one session. Its type decides the shape of its properties.
type event struct {
	Type       string          `json:"type"`
	Properties json.RawMessage `json:"properties"`
}

// eventSource sorts the events of one process by session.
type eventSource struct{ common.EventSource[event] }

// follow passes on the events of a /global/event stream, and ends the source
// with it. It calls connected once no later event can be missed.
func (s *eventSource) follow(stream io.Reader, connected func()) {
	defer s.End()
	for data := range common.EventData(stream) {
		var envelope struct{ Payload event }
		if json.Unmarshal(data, &envelope) != nil {
			continue
		}
		if envelope.Payload.Type == "server.connected" {
			connected()
		}
		s.publish(envelope.Payload)
	}
}

func (s *eventSource) publish(e event) {
	var about struct{ SessionID string }
	if json.Unmarshal(e.Properties, &about) == nil {
		s.Publish(about.SessionID, e)
	}
}
