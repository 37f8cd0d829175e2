package v1

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/model"
	"covey/internal/text"
)

// longestCaption bounds a title or a reason in a toast or a list.
const longestCaption = 80

var _ harness.Host = (*Harness)(nil)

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

// Announce implements harness.Host.
func (h *Harness) Announce(ctx context.Context, env model.Env, sessionID string, workers []model.Run) error {
	_, pid, err := h.connect(ctx, env, sessionID)
	if err != nil {
		return err
	}
	list := make([]announcement, len(workers))
	for i, run := range workers {
		list[i] = announcementOf(run)
	}
	for _, t := range h.terminals(ctx, env, pid) {
		// One that shows nothing of this process may come back to it, and then needs the commands.
		_, failure := t.post(ctx, "/announce", object{"sessionID": sessionID, "workers": list, "quiet": !t.isServed})
		err = errors.Join(err, failure)
	}
	return err
}

// Show implements harness.Host.
func (h *Harness) Show(ctx context.Context, env model.Env, sessionID string) (bool, error) {
	_, pid, err := h.connect(ctx, env, sessionID)
	if err != nil {
		return false, err
	}
	hosted, _ := h.findSession(ctx, env, sessionID)
	family := cmp.Or(hosted.ParentID, sessionID)
	terminals := h.terminals(ctx, env, pid)
	// Of several that are attached to one server, the one that shows this family moves.
	for _, wantsFamily := range []bool{true, false} {
		for _, t := range terminals {
			if !t.isServed || wantsFamily != (t.family == family) {
				continue
			}
			if heard, err := t.post(ctx, "/show", object{"sessionID": sessionID, "isChild": hosted.ParentID != ""}); heard || err != nil {
				return heard, err
			}
		}
	}
	return false, nil
}

// Wake implements harness.Host.
func (h *Harness) Wake(ctx context.Context, env model.Env, sessionID, message string) (bool, error) {
	c, _, err := h.connect(ctx, env, sessionID)
	if err != nil {
		return false, err
	}
	path := "/session/" + url.PathEscape(sessionID)
	var last struct {
		Agent string
		Model struct{ ID, ProviderID, Variant string }
	}
	if err := c.Call(ctx, http.MethodGet, path, nil, &last); err != nil {
		return false, model.Invalid("cannot wake the session %s: %v", harness.Quote(sessionID), err)
	}
	if hosted, ok := h.findSession(ctx, env, sessionID); !ok || hosted.Busy {
		return false, nil
	}
	// Without these a prompt goes to the default agent, which may be allowed more.
	body := object{"parts": []object{{"type": "text", "text": message}}}
	if last.Agent != "" {
		body["agent"] = last.Agent
	}
	if last.Model.ID != "" {
		body["model"] = object{"providerID": last.Model.ProviderID, "modelID": last.Model.ID}
	}
	if last.Model.Variant != "" && last.Model.Variant != "default" {
		body["variant"] = last.Model.Variant
	}
	if err := c.Call(ctx, http.MethodPost, path+"/prompt_async", body, nil); err != nil {
		return false, model.Invalid("cannot wake the session %s: %v", harness.Quote(sessionID), err)
	}
	return true, nil
}

// terminal is a TUI with covey's plugin.
type terminal struct {
	socket string
	// isServed says that it is known to be a screen of the process in question.
	isServed bool
	// family is the session in view, or its parent.
	family string
}

// terminals lists the TUIs that may be screens of a process: its own, and those
// of "opencode attach". These have no server half, and are known by what they show.
func (h *Harness) terminals(ctx context.Context, env model.Env, pid int) (found []terminal) {
	dir := h.liveDir(env)
	served := readSessions(ctx, filepath.Join(dir, strconv.Itoa(pid)))
	entries, _ := os.ReadDir(dir) // connect has just read it
	for _, entry := range entries {
		name, isTUI := strings.CutSuffix(entry.Name(), ".tui.sock")
		stem, isItsOwn := filepath.Join(dir, name), name == strconv.Itoa(pid)
		if !isTUI || !isOwn(entry) {
			continue
		}
		if _, err := os.Stat(stem + ".sock"); err == nil && !isItsOwn {
			continue
		}
		t, viewed := terminal{socket: stem + ".tui.sock", isServed: isItsOwn}, readView(stem)
		if i := slices.IndexFunc(served, func(s pluginSession) bool { return s.ID == viewed }); i >= 0 {
			t.isServed, t.family = true, cmp.Or(served[i].ParentID, viewed)
		}
		found = append(found, t)
	}
	return found
}

// readView returns the session that a TUI shows, if any.
func readView(stem string) string {
	var view struct{ SessionID string }
	if content, err := os.ReadFile(stem + ".view"); err != nil || json.Unmarshal(content, &view) != nil {
		return ""
	}
	return view.SessionID
}

// post reports false, and no error, if the TUI has ended.
func (t terminal) post(ctx context.Context, route string, body object) (bool, error) {
	err := socketClient(t.socket).Call(ctx, http.MethodPost, route, body, nil)
	if err == nil || errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, os.ErrNotExist) {
		return err == nil, nil
	}
	return false, model.Invalid("OpenCode's screen does not answer: %v", err).WithFix("Run `covey setup opencode` and restart OpenCode.")
}
