package v1

import (
	"bytes"
	"encoding/json"
	"io"
	"sync"
)

// eventBuffer lets a worker fall behind for a moment without holding up the others.
const eventBuffer = 256

// gateEvent is covey's own: the plugin holds a model call.
const gateEvent = "covey.gate"

// event is about one session. Its type decides the shape of its properties.
type event struct {
	Type       string          `json:"type"`
	Properties json.RawMessage `json:"properties"`
}

// eventSource sorts the events of one OpenCode process by session. It loses
// none, and keeps their order.
type eventSource struct {
	mu          sync.Mutex
	subscribers map[*subscriber]struct{}
	ended       bool
	// publishMu keeps the end of the source from closing a channel under a publisher.
	publishMu sync.Mutex
}

type subscriber struct {
	sessionID string
	events    chan event
	left      chan struct{}
}

// subscribe returns a session's events from now on. The channel is closed
// when the source ends.
func (s *eventSource) subscribe(sessionID string) (events <-chan event, unsubscribe func()) {
	sub := &subscriber{sessionID: sessionID, events: make(chan event, eventBuffer), left: make(chan struct{})}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		close(sub.events)
		return sub.events, func() {}
	}
	if s.subscribers == nil {
		s.subscribers = map[*subscriber]struct{}{}
	}
	s.subscribers[sub] = struct{}{}
	return sub.events, func() {
		close(sub.left)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.subscribers, sub)
	}
}

// follow passes on the events of a /global/event stream, and ends the source
// with it. It calls connected once no later event can be missed.
func (s *eventSource) follow(stream io.Reader, connected func()) {
	defer s.end()
	for line := range shortLines(stream) {
		data, isData := bytes.CutPrefix(line, []byte("data:"))
		var envelope struct{ Payload event }
		if !isData || json.Unmarshal(data, &envelope) != nil {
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
	if json.Unmarshal(e.Properties, &about) != nil {
		return
	}
	s.publishMu.Lock()
	defer s.publishMu.Unlock()
	for _, sub := range s.subscribersOf(about.SessionID) {
		select {
		case sub.events <- e:
		case <-sub.left:
		}
	}
}

func (s *eventSource) subscribersOf(sessionID string) []*subscriber {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []*subscriber
	for sub := range s.subscribers {
		if sub.sessionID == sessionID {
			found = append(found, sub)
		}
	}
	return found
}

func (s *eventSource) end() {
	s.publishMu.Lock()
	defer s.publishMu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	for sub := range s.subscribers {
		close(sub.events)
	}
	clear(s.subscribers)
}
