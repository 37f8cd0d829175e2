package api_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/api"
	"covey/internal/model"
)

func TestAnUnknownHostIsNoFilter(t *testing.T) {
	t.Parallel()
	m, _ := addFakeHost(t)
	isFilter := func(param *huma.Param) bool { return param.Name == "host" }
	routes := 0
	for path, item := range api.Document().Paths {
		for _, op := range []*huma.Operation{item.Get, item.Post} {
			if op == nil || !slices.ContainsFunc(op.Parameters, isFilter) {
				continue
			}
			routes++
			route := op.Method + " " + strings.TrimPrefix(path, "/api/v1") + "?q=word&host="
			send(t, m, route+"bx", "", nil).expectError(t, http.StatusBadRequest, model.CodeInvalid, "local, box or fleet")
			if got := send(t, m, route+"box", "", nil); got.status != http.StatusOK {
				t.Errorf("%sbox got %d", route, got.status)
			}
		}
	}
	if routes == 0 {
		t.Error("no route takes a host")
	}
}

func TestAStaleHostHasNoPace(t *testing.T) {
	t.Parallel()
	m, host := addFakeHost(t)
	if pace, err := m.Client.Pace(m.Context()); err != nil || pace.Total.TokensPerMinute == 0 {
		t.Fatalf("while it is connected, the pace is %+v (%v)", pace, err)
	}
	host.server.Listener.Close()
	host.server.CloseClientConnections()
	for event, err := range m.Client.EventsWithHosts(m.Context(), "") {
		must(t, err)
		if len(event.Hosts) > 0 && event.Hosts[0].Status == model.HostStale {
			break
		}
	}
	if pace, err := m.Client.Pace(m.Context()); err != nil || pace.Total != (model.Pace{}) || len(pace.Runs) > 0 {
		t.Errorf("the pace is %+v (%v)", pace, err)
	}
}
