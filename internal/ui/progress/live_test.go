package progress

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/sys/statedir"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// streamOf returns a client whose event stream has an outage and one run, and then stays open.
func streamOf(t *testing.T, run model.Run) *client.Client {
	t.Helper()
	dir := statedir.Dir(filepath.Join(t.TempDir(), "state"))
	if err := dir.Create(); err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("unix", dir.Socket())
	if err != nil {
		t.Fatal(err)
	}
	event, err := json.Marshal(model.Event{Seq: 1, Run: &run})
	if err != nil {
		t.Fatal(err)
	}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "event: outage\n"+`data: {"message": "its disk is full", "fix": "Free some space."}`+"\n\n")
		fmt.Fprintf(w, "data: %s\n\n", event)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	t.Cleanup(func() { server.Close() })
	return client.New(dir, nil)
}

func TestLiveEndsWithItsRoot(t *testing.T) {
	c := streamOf(t, model.Run{ID: "root", Role: model.RoleTask, Status: model.StatusCompleted, Title: "review auth"})
	screen, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	var out strings.Builder
	if err := NewTree("root").Live(t.Context(), c, Terminal{Screen: screen, Out: &out}); err != nil {
		t.Fatal(err)
	}
	if got := out.String(); !strings.Contains(got, "completed") || !strings.Contains(got, "review auth") {
		t.Errorf("the last rows are %q", got)
	}
}

func TestProgressNamesTheCauseOfAnOutage(t *testing.T) {
	c := streamOf(t, model.Run{ID: "root", Role: model.RoleTask, Status: model.StatusCompleted})
	var out strings.Builder
	if err := NewTree("root").Lines(t.Context(), c, &out); err != nil {
		t.Fatal(err)
	}
	if got := out.String(); !strings.Contains(got, "its disk is full. The work goes on") || !strings.Contains(got, "Free some space.") {
		t.Errorf("the lines are %q", got)
	}
}
