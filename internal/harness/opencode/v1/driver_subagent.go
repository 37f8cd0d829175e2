package v1

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/permission"
)

// killTimeout is what is left of a stop's three seconds after stopTimeout.
const killTimeout = time.Second

// userProcess is an OpenCode of the user's, behind the plugin's socket, as a backend.
type userProcess struct{ client common.Client }

func (u userProcess) api() common.Client { return u.client }
func (userProcess) retire()              {}
func (userProcess) release()             {}

func (u userProcess) catalog(ctx context.Context, dir string) (available common.Catalog, err error) {
	err = u.client.In(dir).Call(ctx, http.MethodGet, "/covey/catalog", nil, &available)
	return available, err
}

// attach opens the worker's stream of events. If that closes, as when the daemon dies, the plugin stops the worker.
func (userProcess) attach(ctx context.Context, s *session, runID string) (attachment, error) {
	// The stream outlives ctx, to tell of the stop.
	streamCtx, closeStream := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, closeStream)()
	query := "?" + url.Values{"session": {s.id}, "run": {runID}}.Encode()
	stream, err := s.client.Open(streamCtx, http.MethodGet, "/covey/events"+query, nil)
	if err != nil {
		closeStream()
		return attachment{}, err
	}
	var source eventSource
	var following sync.WaitGroup
	events, unsubscribe := source.Subscribe(s.id)
	following.Go(func() {
		defer stream.Close()
		source.follow(stream, func() {})
	})
	return attachment{
		events: events,
		admit: func(ticket string) error {
			return s.client.Call(ctx, http.MethodPost, "/covey/admit"+query+"&ticket="+url.QueryEscape(ticket), nil, nil)
		},
		kill: func() {
			ctx, cancel := context.WithTimeout(streamCtx, killTimeout)
			defer cancel()
			_ = s.client.Call(ctx, http.MethodPost, "/covey/kill"+query, nil, nil) // the close does it too
		},
		close: func() {
			unsubscribe()
			closeStream()
			following.Wait()
		},
	}, nil
}

func (u userProcess) explain(ctx context.Context, err error) error {
	if _, isFault := errors.AsType[*harness.Fault](err); err == nil || isFault {
		return err
	}
	if _, broken := errors.AsType[*url.Error](u.client.Call(ctx, http.MethodGet, "/session/status", nil, nil)); broken {
		return common.FaultWithFix(harness.CauseTask, "the OpenCode process of its parent has ended", "Open the parent session again.")
	}
	return err
}

// otherAgentsRules returns the rules of the OpenCode agent that a session last used, such as plan, unless that is own.
func otherAgentsRules(ctx context.Context, c common.Client, sessionID, own string) (permission.Rules, error) {
	var newest []struct{ Info struct{ Agent string } }
	err := c.Call(ctx, http.MethodGet, "/session/"+url.PathEscape(sessionID)+"/message?limit=1", nil, &newest)
	if err != nil || len(newest) == 0 || newest[0].Info.Agent == own {
		return nil, err
	}
	var profiles []profile
	err = c.Call(ctx, http.MethodGet, "/agent", nil, &profiles)
	for _, p := range profiles {
		if p.Name == newest[0].Info.Agent && !p.Hidden { // a hidden one, as for compaction, is not the user's choice
			return p.Permission, nil
		}
	}
	return nil, err
}
