package api_test

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"covey/internal/daemon/daemontest"
	"covey/internal/model"
)

func TestAListSaysWhetherMoreFollows(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	m.StartWorker("one", model.StatusCompleted)
	m.StartWorker("two", model.StatusCompleted)
	for route, want := range map[string]string{
		"/runs?all=true&limit=1":                 "true",
		"/runs?all=true&limit=1&offset=1":        "false",
		"/runs?all=true&limit=2&since=1h":        "false",
		"/runs?all=true&limit=1&until=yesterday": "false",
		"/audit?limit=1":                         "true",
		"/audit?limit=99":                        "false",
	} {
		if got := send(t, m, "GET "+route, "", nil).header.Get("Covey-More"); got != want {
			t.Errorf("%s says %q, want %q", route, got, want)
		}
	}
}

func TestAPeriodHasTheDaysOfItsZone(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	var period model.Period
	must(t, json.NewDecoder(send(t, m, "GET /period?since=2026-03-01&until=2026-03-01&zone=Asia/Calcutta", "", nil).body).Decode(&period))
	if start := time.Date(2026, 2, 28, 18, 30, 0, 0, time.UTC); !period.Since.Equal(start) || !period.Until.Equal(start.AddDate(0, 0, 1)) {
		t.Errorf("got %+v, want the day from %s", period, start)
	}
	for _, route := range []string{"/usage?", "/stats?", "/runs?", "/search?q=x&"} {
		send(t, m, "GET "+route+"until=soon", "", nil).expectError(t, http.StatusBadRequest, model.CodeInvalid, `"soon"`)
	}
}
