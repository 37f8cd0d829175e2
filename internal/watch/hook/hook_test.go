package hook_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/statedir"
	"covey/internal/watch/hook"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// echo is a harness whose hooks' input is the event itself.
type echo struct{}

func (echo) Info() harness.Info { return harness.Info{Name: "echo"} }

func (echo) ParseHook(payload []byte, _ model.Env) (e model.HookEvent, err error) {
	if string(payload) == "panic" {
		panic("a fault")
	}
	err = json.Unmarshal(payload, &e)
	return e, err
}

func (echo) HookOutput(_ []byte, answer model.Answer) []byte { return fmt.Append(nil, answer.Allow) }

func call(dir statedir.Dir, stdin io.Reader, args []string, env ...string) string {
	var out strings.Builder
	hook.Call{
		Env: append(env, "COVEY_HOME="+string(dir), "HOME=/h", "API_KEY=secret"), Stdin: stdin, Stdout: &out,
		Harnesses: func(statedir.Dir) []harness.Harness { return []harness.Harness{echo{}} },
	}.Run(args)
	return out.String()
}

func send(dir statedir.Dir, payload string, env ...string) string {
	return call(dir, strings.NewReader(payload), []string{"echo"}, env...)
}

func drain(dir statedir.Dir) (events []model.HookEvent) {
	hook.Drain(dir, func(_ string, e model.HookEvent) { events = append(events, e) })
	return events
}

func listen(t *testing.T) (statedir.Dir, net.Listener) {
	dir := statedir.Dir(t.TempDir())
	if err := dir.Create(); err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("unix", dir.Socket())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return dir, listener
}

func TestBadCallsAndWorkersSendNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := statedir.Dir(t.TempDir())
		endless, writer := io.Pipe()
		defer writer.Close()
		out := send(dir, "panic") + send(dir, "{") + send(dir, "{}", "COVEY_RUN=1") + call(dir, endless, []string{"echo"}) +
			call(dir, strings.NewReader("{}"), nil) + call(dir, strings.NewReader("{}"), []string{"other"})
		if events := drain(dir); out != "" || len(events) > 0 {
			t.Errorf("printed %q and spooled %v", out, events)
		}
	})
}

func TestAHookThatWaitsPrintsTheAnswer(t *testing.T) {
	dir, listener := listen(t)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /api/v1/hooks/echo", func(w http.ResponseWriter, r *http.Request) {
		var e model.HookEvent
		err := json.NewDecoder(r.Body).Decode(&e)
		if err != nil || e.Pane != (model.Pane{Socket: "/a,b", ID: "%3"}) || e.PID == 0 || e.Sign.Time.IsZero() {
			t.Errorf("the daemon got %+v (%v)", e, err)
		}
		if place := r.Header.Get(model.PlaceHeader); place != "HOME=%2Fh&TMUX=%2Fa%2Cb%2C7%2C0" {
			t.Errorf("the place is %s", place)
		}
		fmt.Fprint(w, e.Name)
	})
	go func() { _ = http.Serve(listener, routes) }()
	for reply, want := range map[string]string{`{"answer":{"allow":true}}`: "true", `{}`: "", `nonsense`: ""} {
		if got := send(dir, fmt.Sprintf(`{"waits":true,"name":%q}`, reply), "TMUX=/a,b,7,0", "TMUX_PANE=%3"); got != want {
			t.Errorf("the reply %s prints %q, want %q", reply, got, want)
		}
	}
}

func TestAHookLeavesItsEventWithADaemonThatHangs(t *testing.T) {
	dir, listener := listen(t)
	send(dir, `{"name":"Stop"}`)
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if request, _ := io.ReadAll(conn); !strings.Contains(string(request), `"name":"Stop"`) || len(drain(dir)) > 0 {
		t.Errorf("want the event on the socket alone, got %q", request)
	}
}

func TestTheSpoolTakesManyWriters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // where a busy machine cannot time a hook out
		dir := statedir.Dir(t.TempDir())
		var writers sync.WaitGroup
		for i := range 50 {
			writers.Go(func() { send(dir, fmt.Sprintf(`{"name":"%d","waits":true}`, i)) })
		}
		events := drain(dir)
		writers.Wait()
		events = append(events, drain(dir)...)
		names := map[string]bool{}
		for _, e := range events {
			if !e.Waits {
				names[e.Name] = true
			}
		}
		if len(events) != 50 || len(names) != 50 {
			t.Errorf("got %d events, of which %d differ and do not wait", len(events), len(names))
		}
	})
}

func TestAFullSpoolKeepsTheNewest(t *testing.T) {
	dir := statedir.Dir(t.TempDir())
	const count = 30
	for i := range count {
		send(dir, fmt.Sprintf(`{"name":"%d","ask":{"detail":"%s"}}`, i, strings.Repeat("x", 200<<10)))
	}
	files, _ := os.ReadDir(string(dir))
	size := 0
	for _, file := range files {
		data, _ := os.ReadFile(dir.Path(file.Name()))
		size += len(data)
	}
	events := drain(dir)
	if size > 2<<20 || len(events) < 7 {
		t.Errorf("the spool has %d bytes and %d events", size, len(events))
	}
	for i, e := range events {
		if want := fmt.Sprint(count - len(events) + i); e.Name != want {
			t.Errorf("event %d is %s, want %s", i, e.Name, want)
		}
	}
}

func TestWhatIsSpooledBesideADaemonReachesIt(t *testing.T) {
	dir := statedir.Dir(t.TempDir())
	taken := make(chan model.HookEvent, 1)
	synctest.Test(t, func(t *testing.T) {
		drainer := hook.StartDrainer(dir, func(_ string, e model.HookEvent) { taken <- e })
		defer drainer.Close()
		send(dir, `{}`)
		time.Sleep(5 * time.Second)
		if len(taken) != 1 {
			t.Error("the event is still in the spool")
		}
	})
}
