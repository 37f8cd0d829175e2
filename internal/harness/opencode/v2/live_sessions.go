package v2

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/bridge"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/model"
	"covey/internal/sys/proc"
)

// The suffixes of the plugin's files, after the pid of a server or a TUI.
const (
	serverSocket = ".v2.sock"
	sessionsFile = ".v2.sessions"
	tuiSocket    = ".v2.tui"
	viewFile     = ".v2.view"
)

// listing is a session in the file of plugin/sessions.ts.
type listing struct {
	bridge.Listing
	Asks []request `json:"asks"`
}

// request is a permission request with its tool call, or else a form.
type request struct {
	Permission *permissionRequest `json:"permission"`
	Call       struct {
		Tool  string          `json:"tool"`
		Input json.RawMessage `json:"input"`
	} `json:"call"`
	Form form `json:"form"`
}

func (r request) ask(cwd string) model.Ask {
	if r.Permission == nil {
		return r.Form.ask()
	}
	return r.Permission.ask(cwd, toolCall{name: r.Call.Tool, input: record.Object(r.Call.Input)})
}

// view is what plugin/tui.ts says of a TUI.
type view struct {
	Server int `json:"server"`
	// Tabs are root sessions. The server may have yet to hear of them.
	Tabs []bridge.Listing `json:"tabs"`

	pid    int
	socket string
}

// tab returns the TUI's tab for a session, if it has one.
func (v view) tab(sessionID string) (bridge.Listing, bool) {
	if i := slices.IndexFunc(v.Tabs, func(tab bridge.Listing) bool { return tab.ID == sessionID }); i >= 0 {
		return v.Tabs[i], true
	}
	return bridge.Listing{}, false
}

// readViews returns the views of the running TUIs, by the pid of their server.
func readViews(ctx context.Context, dir string) map[int][]view {
	views := map[int][]view{}
	for pid, socket := range bridge.Files(dir, tuiSocket) {
		if bridge.IsListening(ctx, socket) {
			v := bridge.Read[view](strings.TrimSuffix(socket, tuiSocket) + viewFile)
			v.pid, v.socket = pid, socket
			views[v.Server] = append(views[v.Server], v)
		}
	}
	return views
}

// Sessions is the bridge.Source of this version.
func Sessions(ctx context.Context, dir string) (all []bridge.Session) {
	views := readViews(ctx, dir)
	for pid, socket := range bridge.Files(dir, serverSocket) {
		if !bridge.IsListening(ctx, socket) {
			continue
		}
		listings := bridge.Read[[]listing](strings.TrimSuffix(socket, serverSocket) + sessionsFile)
		client, outlivesTUIs := bridge.Dial(socket), isService(proc.Args(pid))
		for _, l := range withTabs(listings, views[pid]) {
			s := l.session(client.In(l.Directory), views[pid])
			s.PID = pid
			if outlivesTUIs {
				s.Attach = common.ResumeCommand(l.ID)
			}
			all = append(all, s)
		}
	}
	return all
}

// withTabs adds the tabs that a server does not list, which are at rest.
func withTabs(listings []listing, views []view) []listing {
	for _, v := range views {
		for _, tab := range v.Tabs {
			if !slices.ContainsFunc(listings, func(l listing) bool { return l.ID == tab.ID }) {
				listings = append(listings, listing{Listing: tab})
			}
		}
	}
	return listings
}

// session joins a listing with the views of its server's TUIs. Its viewer is one that shows it, if any does.
func (l listing) session(client common.Client, views []view) bridge.Session {
	s := bridge.Session{Listing: l.Listing, Client: client}
	for _, v := range views {
		if tab, ok := v.tab(l.ID); ok && (s.Viewer == 0 || tab.OnScreen) {
			s.Viewer, s.OnScreen = v.pid, tab.OnScreen
		}
	}
	for _, r := range l.Asks {
		s.Asks = append(s.Asks, r.ask(l.Directory))
	}
	s.Controls = controls{client, l, views}
	return s
}

// controls act on a session in a user's server.
type controls struct {
	client  common.Client
	session listing
	views   []view
}

// Answer implements bridge.Controls.
func (c controls) Answer(ctx context.Context, ask model.Ask, answer model.Answer) (bool, error) {
	var err error
	if i := slices.IndexFunc(c.session.Asks, func(r request) bool { return r.Form.ID == ask.ID }); i >= 0 {
		err = answerForm(ctx, c.client, c.session.ID, c.session.Asks[i].Form, answer)
	} else {
		err = answerPermission(ctx, c.client, c.session.ID, ask.ID, answer)
	}
	if isSettled(err) {
		return false, nil
	}
	return err == nil, err
}

// Send implements bridge.Controls.
func (c controls) Send(ctx context.Context, message string) error {
	return c.client.Call(ctx, http.MethodPost, c.route("send"), object{"text": message}, nil)
}

// Interrupt implements bridge.Controls.
func (c controls) Interrupt(ctx context.Context) error {
	return c.client.Call(ctx, http.MethodPost, c.route("cancel"), nil, nil)
}

// route returns the path of one of the plugin's own actions on the session.
func (c controls) route(action string) string {
	return "/covey/" + action + "?session=" + url.QueryEscape(c.session.ID)
}

// Terminals implements bridge.Controls. Those that have the session's family as a tab come first.
func (c controls) Terminals(context.Context) []bridge.Terminal {
	var withTab, others []bridge.Terminal
	for _, v := range c.views {
		t := bridge.Terminal{Socket: v.socket, IsServed: true}
		tab, hasTab := v.tab(cmp.Or(c.session.ParentID, c.session.ID))
		if tab.OnScreen {
			t.Family = tab.ID
		}
		if hasTab {
			withTab = append(withTab, t)
		} else {
			others = append(others, t)
		}
	}
	return append(withTab, others...)
}
