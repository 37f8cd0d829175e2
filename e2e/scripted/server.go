// Package scripted is a stand-in for a language model: a loopback server that
// speaks the real harnesses' protocols, replies from scripts and keeps a
// ledger of what it served. It is never part of the covey binary.
//
// A request follows the script whose phrase is in the latest user message that
// holds one; the longest phrase wins. Its place in the script is the number of
// assistant turns since that message, so any number of sessions can follow one
// script at once.
package scripted

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
)

// Server is a running scripted model. It is safe for concurrent use.
type Server struct {
	// URL is the server's address, without a path.
	URL string

	http           *httptest.Server
	cancelRequests context.CancelFunc
	quotaHeaders   atomic.Pointer[http.Header]

	mu      sync.Mutex
	scripts scripts
	ledger  Ledger
	quota   quota
	changed chan struct{} // closed and replaced whenever the ledger changes
}

// Start starts a server on a free loopback port. The caller must Close it.
func Start() *Server {
	ctx, cancelRequests := context.WithCancel(context.Background())
	s := &Server{cancelRequests: cancelRequests, changed: make(chan struct{})}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", s.handler(ctx, anthropic{}))
	mux.Handle("POST /v1/chat/completions", s.handler(ctx, chat{}))
	mux.Handle("POST /v1/responses", s.handler(ctx, responses{}))
	mux.Handle("POST /v1beta/models/{call}", s.handler(ctx, gemini{}))
	s.http = httptest.NewServer(mux)
	s.URL = s.http.URL
	return s
}

// Close cuts open replies short and stops the server.
func (s *Server) Close() {
	s.cancelRequests()
	s.http.Close()
}

// Script sets the replies to conversations that hold a phrase.
func (s *Server) Script(phrase string, turns ...Turn) {
	s.add(script{phrase: phrase, turns: turns})
}

// Loop is like Script, but starts over after the last turn, for ever.
func (s *Server) Loop(phrase string, first Turn, rest ...Turn) {
	s.add(script{phrase: phrase, turns: append([]Turn{first}, rest...), loops: true})
}

func (s *Server) add(sc script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scripts = s.scripts.with(sc)
}

// Ledger returns all requests so far, open ones included.
func (s *Server) Ledger() Ledger {
	ledger, _ := s.snapshot()
	return ledger
}

// Wait blocks until the ledger meets a condition, and returns that ledger.
func (s *Server) Wait(ctx context.Context, met func(Ledger) bool) (Ledger, error) {
	for {
		ledger, changed := s.snapshot()
		if met(ledger) {
			return ledger, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ledger, fmt.Errorf("wait for the scripted model, after %d requests: %w", len(ledger), ctx.Err())
		}
	}
}

// snapshot returns a copy of the ledger, and a channel that is closed at its next change.
func (s *Server) snapshot() (Ledger, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.ledger), s.changed
}

// update changes the ledger under the mutex, and wakes those who wait for it.
func (s *Server) update(mutate func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	mutate()
	close(s.changed)
	s.changed = make(chan struct{})
}
