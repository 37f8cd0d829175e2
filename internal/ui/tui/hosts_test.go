package tui

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"covey/internal/model"
)

// withHosts has a session that asks on a stale host, one on a connected host, and a batch on the fleet.
func withHosts(width, height int, keys string) *dashboard {
	s := blocked()
	s.runs[0].Host, s.runs[1].Host, s.asks[0].Host, s.runs[6].Host = "box", "box", "box", "vm"
	s.runs[0].UpdatedAt, s.runs[1].UpdatedAt = ago(3), ago(3)
	for i := 2; i <= 5; i++ {
		s.runs[i].Host = model.FleetHost
	}
	s.runs[3].Machine, s.runs[4].Machine, s.runs[5].Machine, s.asks[1].Host = "m1", "m2", "m1", model.FleetHost
	d := open(width, height, s, nil, "")
	d.Update(stateChange{events: []model.Event{{Hosts: []model.Host{
		{Name: "box", Status: model.HostStale, SeenAt: new(ago(2)), Problem: &model.Error{Message: "ssh: connection refused \x1b[2J"}},
		{Name: model.FleetHost, Status: model.HostConnected, SeenAt: &noon},
		{Name: "vm", Status: model.HostConnected, SeenAt: &noon},
	}}}})
	d.keysIn(keys)
	return d
}

func TestHostKeyGoesThroughTheMachines(t *testing.T) {
	titles := map[string]string{"local": "flaky login", "box": "Move checkout", "fleet": "review auth", "vm": "翻訳"}
	d := withHosts(200, 50, "")
	for _, shown := range []string{"local", "box", "fleet", "vm", ""} {
		d.keysIn("H")
		for host, title := range titles {
			if want := shown == "" || shown == host; strings.Contains(d.frame(), title) != want {
				t.Errorf("showing %q, that %q is listed is not %v:\n%s", shown, title, want, ansi.Strip(d.frame()))
			}
		}
	}
	if alone := open(200, 50, busy(), nil, "H?"); alone.list.host != "" || strings.Contains(alone.frame(), "host") {
		t.Errorf("a machine without hosts has a filter for them:\n%s", alone.frame())
	}
}

func TestAStaleHostsClocksStandStill(t *testing.T) {
	d := withHosts(200, 50, "Gkk")
	d.now = func() time.Time { return noon.Add(10 * time.Minute) }
	frame := ansi.Strip(d.frame())
	for _, want := range []string{"! 40m box (stale)", "on box (stale) · 1m 00s", "box stale 12m", "as of 11:58, 12m ago"} {
		if !strings.Contains(frame, want) {
			t.Errorf("the frame lacks %q:\n%s", want, frame)
		}
	}
}

func TestAKeyThatCannotActOnACopySaysWhy(t *testing.T) {
	for _, key := range "Lsxm" {
		d := withHosts(200, 50, "Gkk"+string(key))
		if !strings.Contains(d.footer(), "box is stale") || d.prompt != nil {
			t.Errorf("after %c, the footer is %q", key, d.footer())
		}
	}
	if d := withHosts(200, 50, "Gkm"); d.prompt == nil {
		t.Errorf("a connected host's session takes no reply: %q", d.footer())
	}
}

func TestAStaleHostsAskTakesNoAnswer(t *testing.T) {
	if footer := withHosts(200, 50, "").footer(); strings.Contains(footer, "answer") {
		t.Errorf("the footer is %q", footer)
	}
	d := withHosts(200, 50, "jt")
	if !strings.Contains(d.footer(), "Answer once it is back") || d.form.Typing() {
		t.Errorf("after t, the footer is %q", d.footer())
	}
}

func TestAProjectKeepsItsShortNameBesideAHosts(t *testing.T) {
	got := folderNames(map[string][]string{"": {"/Users/me/shop"}, "box": {"/home/me/shop", "/a/api", "/b/api"}})
	if want := map[string]string{"/Users/me/shop": "shop", "/home/me/shop": "shop", "/a/api": "a/api", "/b/api": "b/api"}; !maps.Equal(got, want) {
		t.Errorf("the names are %v", got)
	}
}

func TestARemovedHostLeavesNoAskAndNoFilter(t *testing.T) {
	d := withHosts(200, 50, "HH")
	d.Update(stateChange{events: []model.Event{{Removed: "a29c41e0b2"}, {Removed: "a19c41e0b2"}, {Hosts: []model.Host{}}}})
	if frame := d.frame(); strings.Contains(frame, "npm run migrate") || !strings.Contains(frame, "flaky login") {
		t.Errorf("the dashboard shows:\n%s", ansi.Strip(frame))
	}
}
