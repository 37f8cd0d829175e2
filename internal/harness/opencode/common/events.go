package common

import (
	"bytes"
	"io"
	"iter"
	"sync"
)

// eventBuffer lets a worker fall behind for a moment without holding up the others.
const eventBuffer = 256

// EventSource sorts the events of one OpenCode process by session. It loses
// none, and keeps their order.
type EventSource[E any] struct {
	mu          sync.Mutex
	subscribers map[*subscriber[E]]struct{}
	ended       bool
	// publishMu keeps the end of the source from closing a channel under a publisher.
	publishMu sync.Mutex
}

type subscriber[E any] struct {
	sessionID string
	events    chan E
	left      chan struct{}
}

// Subscribe returns a session's events from now on. The channel is closed
// when the source ends.
func (s *EventSource[E]) Subscribe(sessionID string) (events <-chan E, unsubscribe func()) {
	sub := &subscriber[E]{sessionID: sessionID, events: make(chan E, eventBuffer), left: make(chan struct{})}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		close(sub.events)
		return sub.events, func() {}
	}
	if s.subscribers == nil {
		s.subscribers = map[*subscriber[E]]struct{}{}
	}
	s.subscribers[sub] = struct{}{}
	return sub.events, func() {
		close(sub.left)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.subscribers, sub)
	}
}

// Publish passes an event to the subscribers of its session.
func (s *EventSource[E]) Publish(sessionID string, e E) {
	s.publishMu.Lock()
	defer s.publishMu.Unlock()
	for _, sub := range s.subscribersOf(sessionID) {
		select {
		case sub.events <- e:
		case <-sub.left:
		}
	}
}

func (s *EventSource[E]) subscribersOf(sessionID string) []*subscriber[E] {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []*subscriber[E]
	for sub := range s.subscribers {
		if sub.sessionID == sessionID {
			found = append(found, sub)
		}
	}
	return found
}

// End closes the channels of all subscribers, present and future.
func (s *EventSource[E]) End() {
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

// EventData yields the data of each server-sent event in a stream. OpenCode puts it on one line.
func EventData(stream io.Reader) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for line := range ShortLines(stream) {
			if data, isData := bytes.CutPrefix(line, []byte("data:")); isData && !yield(data) {
				return
			}
		}
	}
}
