package codex

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// responderTimeout bounds the reading or answering of an ask.
const responderTimeout = 3 * time.Second

var _ harness.Responder = (*Harness)(nil)

// PendingAsk implements harness.Responder. Only the shared daemon tells of requests, and any rollout of async messages.
func (*Harness) PendingAsk(ctx context.Context, env model.Env, session harness.Ref) (*model.Ask, error) {
	ctx, cancel := context.WithTimeout(ctx, responderTimeout)
	defer cancel()
	s := subscription{thread: session.Key}
	defer s.close()
	requests, err := s.open(ctx, homeOf(env))
	if err != nil {
		return nil, err
	}
	if len(requests) == 0 {
		return unansweredAsk(currentRollout(homeOf(env), s.thread)), nil
	}
	var changes []fileChange
	if requests[0].method == changeRequest {
		changes, err = s.changesOf(ctx, requests[0].ItemID)
		if err != nil {
			return nil, err
		}
	}
	return new(requests[0].ask(s.cwd, changes)), nil
}

// Respond implements harness.Responder. A TUI closes its own thread's dialog
// at the answer, but leaves a subagent's on the screen until a key is pressed.
func (*Harness) Respond(ctx context.Context, env model.Env, session harness.Ref, askID string, answer model.Answer) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, responderTimeout)
	defer cancel()
	s := subscription{thread: session.Key}
	defer s.close()
	requests, err := s.open(ctx, homeOf(env))
	if err == nil && strings.HasPrefix(askID, asyncAskPrefix) {
		return s.answerAsync(ctx, homeOf(env), askID, answer)
	}
	i := slices.IndexFunc(requests, func(r waitingRequest) bool { return r.askID() == askID })
	if err != nil || i < 0 {
		return false, err
	}
	_ = requests[i].explain(ctx, s.client, answer) // the refusal matters more than its reason
	if err := s.client.reply(ctx, requests[i].id, requests[i].result(answer)); err != nil {
		return false, err
	}
	_, err = await(ctx, s.client, requests[i].resolved)
	return err == nil, err
}

// subscription follows one thread for a moment, on a connection of its own.
// The daemon sends a new subscriber the requests that still wait.
type subscription struct {
	thread, cwd string
	client      *rpcClient
	// status is empty unless the daemon holds the thread.
	status model.Status

	mu       sync.Mutex
	requests []waitingRequest
}

type waitingRequest struct {
	userRequest
	resolved chan struct{}
}

// open returns the requests that the thread waits on, oldest first.
func (s *subscription) open(ctx context.Context, home string) (_ []waitingRequest, err error) {
	// To resume a thread that the daemon does not hold would load it.
	s.client, err = dialHolder(ctx, home, s.thread, s.handleMessage)
	if s.client == nil {
		return nil, err
	}
	thread, err := readThread(ctx, s.client, s.thread)
	s.status = thread.Status.sign(time.Time{}).Status
	if err != nil || s.status != model.StatusBlocked {
		return nil, err
	}
	s.cwd = thread.Cwd
	// The requests follow the reply to a resume, so only a second reply shows that all have come.
	for range 2 {
		if err := s.client.call(ctx, "thread/resume", fields{"threadId": s.thread, "excludeTurns": true}, nil); err != nil {
			return nil, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests), nil
}

// answerAsync starts a turn with the answer to the async messages on which the thread has stopped.
func (s *subscription) answerAsync(ctx context.Context, home, askID string, answer model.Answer) (bool, error) {
	ask := unansweredAsk(currentRollout(home, s.thread))
	switch {
	case ask == nil || ask.ID != askID:
		return false, nil
	case s.status == "":
		return false, model.Conflict("this Codex session runs without the shared daemon, so covey cannot send it a message").
			WithFix("Type your reply in its terminal.")
	case s.status != model.StatusIdle:
		return false, nil
	}
	_, err := startTurn(ctx, s.client, s.thread, asyncAnswer(ask.Questions, answer))
	return err == nil, err
}

// close ends the subscription with the connection.
func (s *subscription) close() {
	if s.client != nil {
		s.client.close()
	}
}

func (s *subscription) handleMessage(message rpcMessage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	find := func(id json.RawMessage) int {
		return slices.IndexFunc(s.requests, func(r waitingRequest) bool { return string(r.id) == string(id) })
	}
	if request, ok := parseUserRequest(message); ok && request.ThreadID == s.thread && find(request.id) < 0 {
		s.requests = append(s.requests, waitingRequest{request, make(chan struct{}, 1)})
	}
	var resolved struct{ RequestID json.RawMessage }
	if message.Method == "serverRequest/resolved" && json.Unmarshal(message.Params, &resolved) == nil {
		if i := find(resolved.RequestID); i >= 0 {
			s.requests[i].resolved <- struct{}{}
			s.requests = slices.Delete(s.requests, i, i+1)
		}
	}
}

// changesOf returns the changes of an item in the open turn, which only a resume tells.
func (s *subscription) changesOf(ctx context.Context, itemID string) ([]fileChange, error) {
	var result struct {
		InitialTurnsPage struct {
			Data []struct {
				Items []struct {
					ID      string
					Changes []fileChange
				}
			}
		}
	}
	params := fields{"threadId": s.thread, "excludeTurns": true, "initialTurnsPage": fields{"limit": 1, "itemsView": "full"}}
	if err := s.client.call(ctx, "thread/resume", params, &result); err != nil {
		return nil, err
	}
	for _, turn := range result.InitialTurnsPage.Data {
		for _, item := range turn.Items {
			if item.ID == itemID {
				return item.Changes, nil
			}
		}
	}
	return nil, nil
}
