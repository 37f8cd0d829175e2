package v1

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/bridge"
	"covey/internal/model"
)

// listing is a session in the file of plugin/sessions.ts.
type listing struct {
	bridge.Listing
	// Asks are the events that raised the requests that wait.
	Asks []event `json:"asks"`
}

// Sessions is the bridge.Source of this version.
func Sessions(ctx context.Context, dir string) (all []bridge.Session) {
	for pid, socket := range bridge.Files(dir, ".sock") {
		if !bridge.IsListening(ctx, socket) {
			continue
		}
		for _, l := range readListings(dir, pid) {
			client := bridge.Dial(socket).In(l.Directory)
			all = append(all, bridge.Session{Listing: l.Listing, Asks: l.asks(), PID: pid, Client: client, Controls: controls{client, dir, pid, l.ID}})
		}
	}
	return all
}

func pluginFile(dir string, pid int, suffix string) string {
	return filepath.Join(dir, strconv.Itoa(pid)+suffix)
}

func readListings(dir string, pid int) []listing {
	return bridge.Read[[]listing](pluginFile(dir, pid, ".sessions"))
}

// asks returns the requests that wait, the oldest first.
func (l listing) asks() (asks []model.Ask) {
	for _, e := range l.Asks {
		if e.Type == "question.asked" {
			decoded(e, func(r questionRequest) { asks = append(asks, r.ask()) })
		} else {
			decoded(e, func(r permissionRequest) { asks = append(asks, r.ask(l.Directory)) })
		}
	}
	return asks
}

// controls act on a session in a user's process.
type controls struct {
	client    common.Client
	dir       string
	pid       int
	sessionID string
}

// Answer implements bridge.Controls.
func (c controls) Answer(ctx context.Context, ask model.Ask, answer model.Answer) (bool, error) {
	route, body := replyTo(ask, answer)
	err := c.client.Call(ctx, http.MethodPost, route+"/"+url.PathEscape(ask.ID)+"/reply", body, nil)
	if common.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// Send implements bridge.Controls.
func (c controls) Send(ctx context.Context, message string) error {
	prompt, err := c.prompt(ctx, message)
	if err != nil {
		return err
	}
	return c.client.Call(ctx, http.MethodPost, c.path("/prompt_async"), prompt, nil)
}

// Interrupt implements bridge.Controls. The plugin closes the dialogs, unless it is the first release's.
func (c controls) Interrupt(ctx context.Context) error {
	return c.client.Call(ctx, http.MethodPost, c.path("/abort"), nil, nil)
}

func (c controls) path(rest string) string { return "/session/" + url.PathEscape(c.sessionID) + rest }

// prompt returns the body of a request that gives the session a message.
func (c controls) prompt(ctx context.Context, message string) (object, error) {
	var last struct {
		Agent string
		Model struct{ ID, ProviderID, Variant string }
	}
	if err := c.client.Call(ctx, http.MethodGet, c.path(""), nil, &last); err != nil {
		return nil, err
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
	return body, nil
}

// find reads how one of the process's sessions stands now.
func (c controls) find(sessionID string) (listing, bool) {
	for _, l := range readListings(c.dir, c.pid) {
		if l.ID == sessionID {
			return l, true
		}
	}
	return listing{}, false
}

// Terminals implements bridge.Controls. They are the process's own TUI, and those
// of "opencode attach". These have no server half, and are known by what they show.
func (c controls) Terminals(context.Context) (found []bridge.Terminal) {
	for pid, socket := range bridge.Files(c.dir, ".tui.sock") {
		if _, err := os.Stat(pluginFile(c.dir, pid, ".sock")); err == nil && pid != c.pid {
			continue
		}
		t := bridge.Terminal{Socket: socket, IsServed: pid == c.pid}
		view := bridge.Read[struct{ SessionID string }](pluginFile(c.dir, pid, ".view"))
		if l, ok := c.find(view.SessionID); ok {
			t.IsServed, t.Family = true, cmp.Or(l.ParentID, l.ID)
		}
		found = append(found, t)
	}
	return found
}
