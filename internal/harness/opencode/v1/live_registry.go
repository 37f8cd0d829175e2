package v1

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/model"
)

var (
	_ harness.Registry  = (*Harness)(nil)
	_ harness.Responder = (*Harness)(nil)
)

// RegistryFolders implements harness.Registry.
func (h *Harness) RegistryFolders(env model.Env) []string {
	if dir := h.liveDir(env); dir != "" {
		return []string{dir}
	}
	return nil
}

// LiveSessions implements harness.Registry. It reads the plugins' files, so a process that is short of CPU is still seen.
func (h *Harness) LiveSessions(ctx context.Context, env model.Env) (sessions []harness.LiveSession) {
	all := h.hostedSessions(ctx, env)
	parents := map[string]string{}
	for _, hosted := range all {
		parents[hosted.ID] = hosted.ParentID
	}
	alive := map[string]bool{}
	for _, hosted := range all {
		isRootOnScreen := hosted.ParentID == "" && hosted.OnScreen
		if hosted.Busy || isRootOnScreen || hosted.Delegates {
			for id := hosted.ID; id != "" && !alive[id]; id = parents[id] {
				alive[id] = true
			}
		}
	}
	for _, hosted := range all {
		if alive[hosted.ID] {
			delete(alive, hosted.ID)
			sessions = append(sessions, hosted.liveSession())
		}
	}
	return sessions
}

func (hosted hostedSession) liveSession() harness.LiveSession {
	sign := model.Sign{Source: model.SourcePlugin, Status: model.StatusIdle, Time: hosted.Since.Time()}
	if sign.Time.IsZero() {
		sign.Time = time.Now()
	}
	if asks := hosted.asks(); len(asks) > 0 {
		sign.Status, sign.Reason = model.StatusBlocked, asks[0].Reason()
	} else if hosted.Busy {
		sign.Status = model.StatusRunning
	}
	return harness.LiveSession{
		Ref: record.Ref(hosted.ID), Parent: record.Ref(hosted.ParentID),
		PID: hosted.pid, Shared: !hosted.OnScreen || hosted.ParentID != "",
		Cwd: hosted.Directory, Title: hosted.Title, Sign: sign,
	}
}

// asks returns the requests that wait, the oldest first.
func (s pluginSession) asks() (asks []model.Ask) {
	for _, e := range s.Asks {
		if e.Type == "question.asked" {
			decoded(e, func(r questionRequest) { asks = append(asks, r.ask()) })
		} else {
			decoded(e, func(r permissionRequest) { asks = append(asks, r.ask(s.Directory)) })
		}
	}
	return asks
}

// PendingAsk implements harness.Responder.
func (h *Harness) PendingAsk(ctx context.Context, env model.Env, session harness.Ref) (ask *model.Ask, err error) {
	hosted, _ := h.findSession(ctx, env, session.ID)
	if asks := hosted.asks(); len(asks) > 0 {
		ask = &asks[0]
	}
	return ask, nil
}

// Respond implements harness.Responder.
func (h *Harness) Respond(ctx context.Context, env model.Env, session harness.Ref, askID string, answer model.Answer) (bool, error) {
	hosted, _ := h.findSession(ctx, env, session.ID)
	for _, ask := range hosted.asks() {
		if ask.ID != askID {
			continue
		}
		route, body := replyTo(ask, answer)
		err := hosted.client.Call(ctx, http.MethodPost, route+"/"+url.PathEscape(askID)+"/reply", body, nil)
		if common.IsNotFound(err) {
			return false, nil
		}
		return err == nil, err
	}
	return false, nil
}
