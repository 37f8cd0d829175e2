package opencode

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"covey/internal/harness"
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
func (h *Harness) LiveSessions(ctx context.Context, env model.Env) (sightings []harness.LiveSession) {
	all := h.holdings(ctx, env)
	parents := map[string]string{}
	for _, held := range all {
		parents[held.ID] = held.ParentID
	}
	alive := map[string]bool{}
	for _, held := range all {
		if held.Busy || held.ParentID == "" && held.OnScreen || held.Delegates {
			for id := held.ID; id != "" && !alive[id]; id = parents[id] {
				alive[id] = true
			}
		}
	}
	for _, held := range all {
		if alive[held.ID] {
			delete(alive, held.ID)
			sightings = append(sightings, held.sighting())
		}
	}
	return sightings
}

func (held holding) sighting() harness.LiveSession {
	sign := model.Sign{Source: model.SourcePlugin, Status: model.StatusIdle, Time: held.Since.time()}
	if sign.Time.IsZero() {
		sign.Time = time.Now()
	}
	if asks := held.asks(); len(asks) > 0 {
		sign.Status, sign.Reason = model.StatusBlocked, asks[0].Reason()
	} else if held.Busy {
		sign.Status = model.StatusRunning
	}
	return harness.LiveSession{
		Ref: refTo(held.ID), Parent: refTo(held.ParentID),
		PID: held.pid, Shared: !held.OnScreen || held.ParentID != "",
		Cwd: held.Directory, Title: held.Title, Sign: sign,
	}
}

// asks returns the requests that wait, the oldest first.
func (s liveSession) asks() (asks []model.Ask) {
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
	held, _ := h.holder(ctx, env, session.ID)
	if asks := held.asks(); len(asks) > 0 {
		ask = &asks[0]
	}
	return ask, nil
}

// Respond implements harness.Responder.
func (h *Harness) Respond(ctx context.Context, env model.Env, session harness.Ref, askID string, answer model.Answer) (bool, error) {
	held, _ := h.holder(ctx, env, session.ID)
	for _, ask := range held.asks() {
		if ask.ID != askID {
			continue
		}
		route, body := replyTo(ask, answer)
		err := held.client.call(ctx, http.MethodPost, route+"/"+url.PathEscape(askID)+"/reply", body, nil)
		if isNotFound(err) {
			return false, nil
		}
		return err == nil, err
	}
	return false, nil
}
