package codex

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"syscall"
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
	v := subscription{thread: session.Key}
	defer v.close()
	requests, err := v.open(ctx, homeOf(env))
	if err != nil {
		return nil, err
	}
	if len(requests) == 0 {
		return unansweredAsk(currentRollout(homeOf(env), v.thread)), nil
	}
	var changes []fileChange
	if requests[0].method == changeRequest {
		if changes, err = v.changesOf(ctx, requests[0].ItemID); err != nil {
			return nil, err
		}
	}
	return new(requests[0].ask(v.cwd, changes)), nil
}

// Respond implements harness.Responder. A TUI closes its own thread's dialog
// at the answer, but leaves a subagent's on the screen until a key is pressed.
func (*Harness) Respond(ctx context.Context, env model.Env, session harness.Ref, askID string, answer model.Answer) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, responderTimeout)
	defer cancel()
	v := subscription{thread: session.Key}
	defer v.close()
	requests, err := v.open(ctx, homeOf(env))
	if err == nil && strings.HasPrefix(askID, asyncAskPrefix) {
		return v.answerAsync(ctx, homeOf(env), askID, answer)
	}
	i := slices.IndexFunc(requests, func(r waitingRequest) bool { return r.askID() == askID })
	if err != nil || i < 0 {
		return false, err
	}
	if err := v.client.reply(ctx, requests[i].id, requests[i].result(answer)); err != nil {
		return false, err
	}
	_, err = await(ctx, v.client, requests[i].resolved)
	return err == nil, err
}

// subscription is a short subscription to one thread, on a connection of its own.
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
func (v *subscription) open(ctx context.Context, home string) (_ []waitingRequest, err error) {
	v.client, _, err = dialDaemon(ctx, home, v.handleMessage)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	// To resume a thread that the daemon does not hold would load it.
	var loaded struct{ Data []string }
	if err := v.client.call(ctx, "thread/loaded/list", fields{}, &loaded); err != nil || !slices.Contains(loaded.Data, v.thread) {
		return nil, err
	}
	thread, err := readThread(ctx, v.client, v.thread)
	v.status = thread.Status.sign(time.Time{}).Status
	if err != nil || v.status != model.StatusBlocked {
		return nil, err
	}
	v.cwd = thread.Cwd
	// The requests follow the reply to a resume, so only a second reply shows that all have come.
	for range 2 {
		if err := v.client.call(ctx, "thread/resume", fields{"threadId": v.thread, "excludeTurns": true}, nil); err != nil {
			return nil, err
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.requests), nil
}

// answerAsync starts a turn with the answer to the async messages on which the thread has stopped.
func (v *subscription) answerAsync(ctx context.Context, home, askID string, answer model.Answer) (bool, error) {
	ask := unansweredAsk(currentRollout(home, v.thread))
	switch {
	case ask == nil || ask.ID != askID:
		return false, nil
	case v.status == "":
		return false, model.Conflict("this Codex session runs without the shared daemon, so covey cannot send it a message").
			WithFix("Type your reply in its terminal.")
	case v.status != model.StatusIdle:
		return false, nil
	}
	_, err := startTurn(ctx, v.client, v.thread, asyncAnswer(ask.Questions, answer))
	return err == nil, err
}

// close ends the subscription with the connection.
func (v *subscription) close() {
	if v.client != nil {
		v.client.close()
	}
}

func (v *subscription) handleMessage(message rpcMessage) {
	v.mu.Lock()
	defer v.mu.Unlock()
	find := func(id json.RawMessage) int {
		return slices.IndexFunc(v.requests, func(r waitingRequest) bool { return string(r.id) == string(id) })
	}
	if request, ok := parseUserRequest(message); ok && request.ThreadID == v.thread && find(request.id) < 0 {
		v.requests = append(v.requests, waitingRequest{request, make(chan struct{}, 1)})
	}
	var resolved struct{ RequestID json.RawMessage }
	if message.Method == "serverRequest/resolved" && json.Unmarshal(message.Params, &resolved) == nil {
		if i := find(resolved.RequestID); i >= 0 {
			v.requests[i].resolved <- struct{}{}
			v.requests = slices.Delete(v.requests, i, i+1)
		}
	}
}

// changesOf returns the changes of an item in the open turn, which only a resume tells.
func (v *subscription) changesOf(ctx context.Context, itemID string) ([]fileChange, error) {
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
	params := fields{"threadId": v.thread, "excludeTurns": true, "initialTurnsPage": fields{"limit": 1, "itemsView": "full"}}
	if err := v.client.call(ctx, "thread/resume", params, &result); err != nil {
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
