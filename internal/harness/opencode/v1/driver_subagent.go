package v1

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/bridge"
	"covey/internal/harness/opencode/common/permission"
	"covey/internal/model"
)

// userProcess is an OpenCode of the user's, behind the plugin's socket, as a backend.
type userProcess struct{ client common.Client }

func (u userProcess) api() common.Client { return u.client }
func (userProcess) retire()              {}
func (userProcess) release()             {}

func (u userProcess) catalog(ctx context.Context, dir string) (common.Catalog, error) {
	return bridge.Catalog(ctx, u.client.In(dir))
}

func (userProcess) attach(ctx context.Context, s *session, runID string) (attachment, error) {
	var source eventSource
	events, unsubscribe := source.Subscribe(s.id)
	link, err := bridge.Attach(ctx, s.client, s.id, runID, func(stream io.Reader) { source.follow(stream, func() {}) })
	if err != nil {
		return attachment{}, err
	}
	return attachment{
		events: events,
		admit:  func(ticket string) error { return link.Admit(ctx, ticket) },
		kill:   link.Kill,
		close: func() {
			unsubscribe()
			link.Close()
		},
	}, nil
}

func (u userProcess) explain(ctx context.Context, err error) error {
	return bridge.Explain(ctx, u.client, err)
}

// Hosts reports whether a process of this version has a session open.
func (h *Harness) Hosts(ctx context.Context, env model.Env, sessionID string) bool {
	_, ok := h.bridge.Find(ctx, env, sessionID)
	return ok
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
