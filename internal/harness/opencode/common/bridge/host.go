package bridge

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"syscall"

	"covey/internal/harness/opencode/common"
	"covey/internal/model"
	"covey/internal/text"
)

// longestCaption bounds a title or a reason in a toast or a list.
const longestCaption = 80

// announcement is a worker as plugin/news.ts knows it.
type announcement struct {
	ID     string       `json:"id"`
	Name   string       `json:"name"`
	Title  string       `json:"title"`
	Status model.Status `json:"status"`
	Reason string       `json:"reason"`
	// Session is set if the parent's screen can switch to it.
	Session string `json:"session"`
}

func announcementOf(run model.Run) announcement {
	id := model.ShortID(run.ID)
	worker := announcement{
		ID: id, Name: strings.ReplaceAll(text.Line(cmp.Or(run.Handle, id), longestCaption), " ", "-"), Status: run.Status,
		Title: text.Line(run.Name(), longestCaption), Reason: text.Line(run.Reason, longestCaption),
	}
	if run.Harness == common.Name && run.Kind == model.KindSubagent {
		worker.Session = run.SessionID
	}
	return worker
}

// Announce is as in harness.Host.
func (b *Bridge) Announce(ctx context.Context, env model.Env, sessionID string, workers []model.Run) error {
	s, err := b.Connect(ctx, env, sessionID)
	if err != nil {
		return err
	}
	list := make([]announcement, len(workers))
	for i, run := range workers {
		list[i] = announcementOf(run)
	}
	for _, t := range s.Controls.Terminals(ctx) {
		// One that shows nothing of this process may come back to it, and then needs the commands.
		_, failure := t.post(ctx, "/announce", map[string]any{"sessionID": sessionID, "workers": list, "quiet": !t.IsServed})
		err = errors.Join(err, failure)
	}
	return err
}

// Show is as in harness.Host.
func (b *Bridge) Show(ctx context.Context, env model.Env, sessionID string) (bool, error) {
	s, err := b.Connect(ctx, env, sessionID)
	if err != nil {
		return false, err
	}
	family := cmp.Or(s.ParentID, sessionID)
	terminals := s.Controls.Terminals(ctx)
	// Of several that are attached to one server, the one that shows this family moves.
	for _, wantsFamily := range []bool{true, false} {
		for _, t := range terminals {
			if !t.IsServed || wantsFamily != (t.Family == family) {
				continue
			}
			if heard, err := t.post(ctx, "/show", map[string]any{"sessionID": sessionID, "isChild": s.ParentID != ""}); heard || err != nil {
				return heard, err
			}
		}
	}
	return false, nil
}

// Terminal is a TUI with covey's plugin.
type Terminal struct {
	Socket string
	// IsServed says that it is known to be a screen of the process in question.
	IsServed bool
	// Family is the session in view, or its parent.
	Family string
}

// post reports false, and no error, if the TUI has ended.
func (t Terminal) post(ctx context.Context, route string, body any) (bool, error) {
	err := Dial(t.Socket).Call(ctx, http.MethodPost, route, body, nil)
	if err == nil || errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, os.ErrNotExist) {
		return err == nil, nil
	}
	return false, model.Invalid("OpenCode's screen does not answer: %v", err).WithFix("Run `covey setup opencode` and restart OpenCode.")
}
