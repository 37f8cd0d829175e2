package opencode

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"time"

	"covey/internal/harness"
)

// killPatience is what is left of a stop's three seconds after stopPatience.
const killPatience = time.Second

// usersProcess is an OpenCode of the user's, behind the plugin's socket, as a venue.
type usersProcess struct{ client client }

func (u usersProcess) api() client { return u.client }
func (usersProcess) retire()       {}
func (usersProcess) release()      {}

func (u usersProcess) catalog(ctx context.Context, dir string) (offer catalog, err error) {
	err = u.client.in(dir).call(ctx, http.MethodGet, "/covey/catalog", nil, &offer)
	return offer, err
}

// attach opens the worker's stream of events. If that closes, as when the daemon dies, the plugin stops the worker.
func (usersProcess) attach(ctx context.Context, s *session, runID string) (link, error) {
	// The stream outlives ctx, to tell of the stop.
	lasting, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, hangUp)()
	query := "?" + url.Values{"session": {s.id}, "run": {runID}}.Encode()
	stream, err := s.client.open(lasting, http.MethodGet, "/covey/events"+query, nil)
	if err != nil {
		hangUp()
		return link{}, err
	}
	var source eventSource
	var following sync.WaitGroup
	events, unsubscribe := source.subscribe(s.id)
	following.Go(func() {
		defer stream.Close()
		source.follow(stream, func() {})
	})
	return link{
		events: events,
		admit: func(ticket string) error {
			return s.client.call(ctx, http.MethodPost, "/covey/admit"+query+"&ticket="+url.QueryEscape(ticket), nil, nil)
		},
		kill: func() {
			ctx, cancel := context.WithTimeout(lasting, killPatience)
			defer cancel()
			_ = s.client.call(ctx, http.MethodPost, "/covey/kill"+query, nil, nil) // the close does it too
		},
		close: func() {
			unsubscribe()
			hangUp()
			following.Wait()
		},
	}, nil
}

func (u usersProcess) explain(ctx context.Context, err error) error {
	if _, isFault := errors.AsType[*harness.Fault](err); err == nil || isFault {
		return err
	}
	if _, broken := errors.AsType[*url.Error](u.client.call(ctx, http.MethodGet, "/session/status", nil, nil)); broken {
		return faultWithFix(harness.CauseTask, "the OpenCode process of its parent has ended", "Open the parent session again.")
	}
	return err
}

// otherAgentsRules returns the rules of the OpenCode agent that a session last used, such as plan, unless that is own.
func otherAgentsRules(ctx context.Context, c client, sessionID, own string) (ruleset, error) {
	var newest []struct{ Info struct{ Agent string } }
	err := c.call(ctx, http.MethodGet, "/session/"+url.PathEscape(sessionID)+"/message?limit=1", nil, &newest)
	if err != nil || len(newest) == 0 || newest[0].Info.Agent == own {
		return nil, err
	}
	var profiles []profile
	err = c.call(ctx, http.MethodGet, "/agent", nil, &profiles)
	for _, p := range profiles {
		if p.Name == newest[0].Info.Agent && !p.Hidden { // a hidden one, as for compaction, is not the user's choice
			return p.Permission, nil
		}
	}
	return nil, err
}

func deletedFault() *harness.Fault {
	return harness.Faultf(harness.CauseTask, "its session, or that of its parent, was deleted in OpenCode")
}
