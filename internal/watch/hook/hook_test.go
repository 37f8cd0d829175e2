package hook_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/statedir"
	"covey/internal/watch/hook"
	"covey/internal/watch/hook/relay"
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

// ParseCheckpoint takes an event named after a stage for that checkpoint.
func (h echo) ParseCheckpoint(payload []byte, env model.Env) (model.Checkpoint, bool) {
	e, err := h.ParseHook(payload, env)
	return model.Checkpoint{Stage: model.Stage(e.Name)}, err == nil && model.Stage(e.Name).Waits()
}

func (echo) GateOutput(_ []byte, c model.Clearance) []byte {
	return fmt.Append(nil, c.Signal, ": ", c.Reason)
}

var harnesses = []harness.Harness{echo{}}

func call(dir statedir.Dir, payload string, args []string, variables ...string) string {
	var out strings.Builder
	env := model.Env(append(variables, "COVEY_HOME="+string(dir), "HOME=/h", "API_KEY=secret"))
	c := hook.Call{Env: env, Stdout: &out, Harnesses: func(statedir.Dir) []harness.Harness { return harnesses }}
	c.Finish(relay.Forward(args, []byte(payload), env.Get))
	return out.String()
}

func send(dir statedir.Dir, payload string, env ...string) string {
	return call(dir, payload, []string{"echo"}, env...)
}

func drain(dir statedir.Dir) (events []model.HookEvent) {
	for _, spooled := range hook.Drain(dir) {
		events = append(events, spooled.Event)
	}
	return events
}

func listen(t *testing.T) (statedir.Dir, net.Listener) {
	dir := statedir.Dir(t.TempDir())
	address := relay.Address(dir.Socket(), hook.Variables(harnesses))
	if err := errors.Join(dir.Create(), os.WriteFile(dir.Path(relay.AddressFile), address, 0o600)); err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("unix", dir.Socket())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return dir, listener
}

// afterResponse has a daemon that has responded already take a hook, so that no busy machine can make it late.
func afterResponse(t *testing.T, lines string, hangsUp bool, variables ...string) (printed string) {
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	daemon := os.NewFile(uintptr(pair[0]), "daemon")
	defer daemon.Close()
	fmt.Fprint(daemon, lines[2:])
	if hangsUp {
		daemon.Close()
	}
	var out strings.Builder
	c := hook.Call{Env: append(variables, "HOME=/h"), Stdout: &out, Harnesses: func(statedir.Dir) []harness.Harness { return harnesses }}
	c.Finish(&relay.Call{Harness: "echo", Time: time.Now(), Daemon: os.NewFile(uintptr(pair[1]), "hook"), Received: []byte(lines[:2])})
	return out.String()
}

func TestBadCallsAndWorkersSendNothing(t *testing.T) {
	dir := statedir.Dir(t.TempDir())
	out := send(dir, "panic") + send(dir, "{") + send(dir, "{}", model.RunVariable+"=1") +
		call(dir, "{}", nil) + call(dir, "{}", []string{"other"}) + call(dir, "{}", []string{"echo HTTP/1.0\r\n"})
	if events := drain(dir); out != "" || len(events) > 0 {
		t.Errorf("printed %q and spooled %v", out, events)
	}
}

func TestAHookPrintsTheDaemonsLastWord(t *testing.T) {
	const hold, lapsed = `{"clearance":{"signal":"hold","reason":"Held"}}`, "stop: Held, and stopped it when no answer came from covey's daemon."
	for lines, want := range map[string]string{
		`{"answer":{"allow":true}}`:                 "true",
		`{"waits":true} {"answer":{"allow":false}}`: "false",
		`{"waits":true} {}`:                         "",
		`{"waits":true}`:                            "",
		`nonsense`:                                  "",
		`{"clearance":{"signal":"refuse","reason":"Full"}}`: "refuse: Full",
		hold + `{}`:                              "",
		hold + `{"clearance":{"signal":"stop"}}`: "stop: ",
		hold:                                     lapsed,
	} {
		if got := afterResponse(t, lines, true, "COVEY_HOOK_TIMEOUT=600"); got != want {
			t.Errorf("%s prints %q, want %q", lines, got, want)
		}
	}
	if got := afterResponse(t, hold, false, "COVEY_HOOK_TIMEOUT=2"); got != lapsed {
		t.Errorf("a hold by a daemon that then froze prints %q", got)
	}
}

func TestAHookLeavesItsInputAndNoSecretWithADaemonThatHangs(t *testing.T) {
	dir, listener := listen(t)
	send(dir, `{"name":"Stop"}`, "TMUX_PANE=%3")
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	request, err := http.ReadRequest(bufio.NewReader(conn))
	if err != nil {
		t.Fatal(err)
	}
	body, _ := io.ReadAll(request.Body)
	env, input := relay.SplitBody(body)
	if !slices.Equal(env, []string{"HOME=/h", "TMUX_PANE=%3"}) || string(input) != `{"name":"Stop"}` || len(drain(dir)) > 0 {
		t.Errorf("want the input on the socket alone, got %q", body)
	}
	if large := fmt.Sprintf(`{"name":"large"%s}`, strings.Repeat(" ", 1<<20)); send(dir, large) != "" || len(drain(dir)) != 1 {
		t.Error("an event that the socket had no room for is not in the spool")
	}
}

func TestTheRelayFindsTheStateFolder(t *testing.T) {
	home := t.TempDir()
	for _, env := range []model.Env{
		{"HOME=" + home}, {"HOME=" + home, "XDG_STATE_HOME=relative"}, {"XDG_STATE_HOME=" + home}, {"HOME=/h", "COVEY_HOME=" + home},
	} {
		dir, _ := statedir.Find(env)
		elsewhere, listener := listen(t)
		if err := errors.Join(dir.Create(), os.Rename(elsewhere.Path(relay.AddressFile), dir.Path(relay.AddressFile))); err != nil {
			t.Fatal(err)
		}
		if relay.Forward([]string{"echo"}, nil, env.Get) != nil {
			t.Errorf("with %q, the relay does not reach %s", []string(env), listener.Addr())
		}
	}
}

// daemon has a gate that holds and then stops, and a monitor that takes nothing in until a reply is out.
type daemon struct {
	replied chan struct{}
	events  chan model.HookEvent
}

func (d daemon) Pass(_ context.Context, _ string, _ model.Env, at model.Checkpoint, send func(model.Clearance)) {
	if at.Stage == model.StageToolCall {
		send(model.Clearance{Signal: model.SignalGo})
		return
	}
	send(model.Clearance{Signal: model.SignalHold, Reason: at.MaxHold.String()})
	d.events <- <-d.events // the monitor hears of a session while that is held
	send(model.Clearance{Signal: model.SignalStop})
}

func (d daemon) Hook(_ context.Context, _ string, e model.HookEvent) (model.HookReply, error) {
	<-d.replied
	d.events <- e
	return model.HookReply{Answer: &model.Answer{Message: "person"}}, nil
}

func (daemon) AnswerByRule(_ context.Context, _ string, e model.HookEvent) (model.Answer, bool) {
	return model.Answer{Message: "rule"}, e.Ask.Tool == "ruled"
}

func TestTheReceiverRepliesBeforeTheMonitorHears(t *testing.T) {
	for payload, want := range map[string]string{
		`{"name":"Stop"}`:          `{}`,
		`{"name":"tool_call"}`:     `{}`,
		`{"name":"model_call"}`:    `{"clearance":{"signal":"hold","reason":"58s"}}{"clearance":{"signal":"stop"}}`,
		`{"ask":{}}`:               `{}`,
		`{"ask":{"tool":"ruled"}}`: `{"answer":{"allow":false,"message":"rule"}}`,
		`{"ask":{},"waits":true}`:  `{"waits":true}{"answer":{"allow":false,"message":"person"}}`,
	} {
		d, got := daemon{make(chan struct{}, 2), make(chan model.HookEvent, 1)}, ""
		in := hook.Input{
			Harness: "echo", Payload: []byte(payload), Parent: os.Getpid(), Time: time.Now(),
			Env: model.Env{"TMUX=/a,b,7,0", "TMUX_PANE=%3", "COVEY_HOOK_TIMEOUT=60"},
		}
		hook.Receiver{Harnesses: harnesses, Gate: d, Monitor: d}.Receive(t.Context(), in, func(reply model.HookReply) {
			line, _ := json.Marshal(reply)
			got += string(line)
			d.replied <- struct{}{}
		})
		if got != want {
			t.Errorf("%s got %s, want %s", payload, got, want)
		}
		if strings.Contains(want, "rule") {
			continue
		}
		if e := <-d.events; e.Pane != (model.Pane{Socket: "/a,b", ID: "%3"}) || e.PID != os.Getpid() || !e.Sign.Time.Equal(in.Time) {
			t.Errorf("the monitor got %+v", e)
		}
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
		drainer := hook.StartDrainer(dir, func(spooled []model.SpooledHook) { taken <- spooled[0].Event })
		defer drainer.Close()
		send(dir, `{}`)
		time.Sleep(5 * time.Second)
		if len(taken) != 1 {
			t.Error("the event is still in the spool")
		}
	})
}
