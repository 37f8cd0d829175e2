package bridge

import (
	"cmp"
	"context"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/model"
)

// answerTimeout is longer than the plugin's own wait for a client that answers a form.
const answerTimeout = 30 * time.Second

// RegistryFolders is as in harness.Registry.
func (*Bridge) RegistryFolders(env model.Env) []string {
	if dir := Dir(env); dir != "" {
		return []string{dir}
	}
	return nil
}

// LiveSessions is as in harness.Registry. It reads the plugins' files, so a process that is short of CPU is still seen.
func (b *Bridge) LiveSessions(ctx context.Context, env model.Env) (sessions []harness.LiveSession) {
	all := b.sessions(ctx, env)
	parents := map[string]string{}
	for _, s := range all {
		parents[s.ID] = s.ParentID
	}
	alive := map[string]bool{}
	for _, s := range all {
		isOpenRoot := s.ParentID == "" && (s.OnScreen || s.Viewer != 0)
		if s.Busy || isOpenRoot || s.Delegates {
			for id := s.ID; id != "" && !alive[id]; id = parents[id] {
				alive[id] = true
			}
		}
	}
	for _, s := range all {
		if alive[s.ID] {
			delete(alive, s.ID)
			sessions = append(sessions, s.live())
		}
	}
	return sessions
}

func (s Session) live() harness.LiveSession {
	sign := model.Sign{Source: model.SourcePlugin, Status: model.StatusIdle, Time: s.Since.Time()}
	if sign.Time.IsZero() {
		sign.Time = time.Now()
	}
	if len(s.Asks) > 0 {
		sign.Status, sign.Reason = model.StatusBlocked, s.Asks[0].Reason()
	} else if s.Busy {
		sign.Status = model.StatusRunning
		if wake := time.UnixMilli(int64(s.RetryAt)); common.IsQuotaPause(wake.Sub(sign.Time)) {
			sign.Reason = model.ReasonQuotaUntil + model.ResetTime(wake)
		}
	}
	isRootInView := s.OnScreen && s.ParentID == ""
	return harness.LiveSession{
		Ref: record.Ref(s.ID), Parent: record.Ref(s.ParentID),
		PID: s.PID, Shared: !isRootInView || s.Viewer != 0, Viewer: s.Viewer, InView: isRootInView,
		Cwd: s.Directory, Title: s.Title, Sign: sign, Attach: s.Attach,
	}
}

// PendingAsk is as in harness.Responder.
func (b *Bridge) PendingAsk(ctx context.Context, env model.Env, session harness.Ref) (ask *model.Ask, err error) {
	if s, _ := b.Find(ctx, env, session.ID); len(s.Asks) > 0 {
		ask = &s.Asks[0]
	}
	return ask, nil
}

// Respond is as in harness.Responder.
func (b *Bridge) Respond(ctx context.Context, env model.Env, session harness.Ref, askID string, answer model.Answer) (bool, error) {
	ctx, cancel := common.WithTimeout(ctx, answerTimeout)
	defer cancel()
	s, _ := b.Find(ctx, env, session.ID)
	i := slices.IndexFunc(s.Asks, func(ask model.Ask) bool { return ask.ID == askID })
	if i < 0 {
		return false, nil
	}
	wasWaiting, err := s.Controls.Answer(ctx, s.Asks[i], answer)
	if err != nil {
		return false, cmp.Or(context.Cause(ctx), err)
	}
	return wasWaiting, nil
}
