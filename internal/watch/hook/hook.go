// Package hook carries events from a harness's hooks to the daemon.
//
// It runs inside an agent's turn, so it is quick and never fails: an event that
// the daemon cannot take goes to a bounded spool, and one that cannot be read is
// dropped. Only a hook whose event Waits outlasts forwardTimeout.
package hook

import (
	"bufio"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/proc"
	"covey/internal/sys/statedir"
	"covey/internal/sys/tmux"
	"covey/internal/text"
)

const (
	// forwardTimeout bounds all but the wait for an answer.
	forwardTimeout = time.Second
	maxInput       = 64 << 20
	// maxDetail bounds an ask's command or diff, and a task's description.
	maxDetail = 128 << 10
)

// Call is one run of "covey hook".
type Call struct {
	Env       model.Env
	Stdin     io.Reader
	Stdout    io.Writer
	Harnesses func(statedir.Dir) []harness.Harness
}

// pendingAnswer is the connection on which the daemon will answer a hook's ask, and the way to print that answer.
type pendingAnswer struct {
	conn   net.Conn
	output func(model.Answer) []byte
}

// Run forwards the event on standard input, given the arguments after "hook".
// It may leave a goroutine stuck on that input: the process is to exit next.
func (c Call) Run(args []string) {
	defer ignorePanic()
	forwarded := make(chan *pendingAnswer, 1)
	go func() {
		defer close(forwarded)
		defer ignorePanic()
		forwarded <- c.forward(args)
	}()
	select {
	case pending := <-forwarded:
		if pending != nil {
			signal.Ignore(syscall.SIGPIPE)         // the harness may have stopped listening
			_, _ = c.Stdout.Write(pending.await()) // and then its dialog has been answered
		}
	case <-time.After(forwardTimeout):
	}
}

// ignorePanic keeps a panic from becoming exit status 2, which tells Claude Code to block the agent's action.
func ignorePanic() { _ = recover() }

func (c Call) forward(args []string) *pendingAnswer {
	now := time.Now().UTC()
	// Read in any case: a harness reports input that it could not write.
	payload, err := io.ReadAll(io.LimitReader(c.Stdin, maxInput))
	if err != nil || len(args) != 1 || c.Env.Get(model.RunVariable) != "" {
		return nil
	}
	dir, err := statedir.Find(c.Env)
	if err != nil {
		return nil
	}
	name, harnesses := args[0], c.Harnesses(dir)
	source, ok := harness.Find[harness.HookSource](harnesses, name)
	if !ok {
		return nil
	}
	event, err := source.ParseHook(payload, c.Env)
	if err != nil {
		return nil
	}
	c.annotate(&event, now)

	clientEnv := c.Env.Only(append(harness.FolderVariables(harnesses), tmux.Variables...)...)
	conn, err := post(dir, name, clientEnv, event)
	switch {
	case err != nil:
		event.Waits = false
		_ = spool(dir, spooled{name, event}) // there is nobody to tell
	case event.Waits:
		return &pendingAnswer{conn, func(answer model.Answer) []byte { return source.HookOutput(payload, answer) }}
	default:
		conn.Close()
	}
	return nil
}

// annotate adds when and where an event happened, and bounds its size.
func (c Call) annotate(e *model.HookEvent, now time.Time) {
	e.Sign.Time = now
	if pane := c.Env.Get("TMUX_PANE"); pane != "" && c.Env.Get("TMUX") != "" {
		e.Pane = model.Pane{Socket: tmux.Socket(c.Env), ID: pane}
	}
	if e.PID == 0 {
		e.PID = nearestNonShell(os.Getppid())
	}
	if e.Ask != nil {
		e.Ask.Detail = text.Head(e.Ask.Detail, maxDetail)
	}
	if e.Team != nil {
		e.Team.Description = text.Head(e.Team.Description, maxDetail)
	}
}

// nearestNonShell returns a process or its nearest ancestor that is not a shell, or else zero.
func nearestNonShell(pid int) int {
	for pid > 1 {
		process, alive := proc.Lookup(pid)
		if !alive {
			break
		}
		if argv := proc.Args(pid); len(argv) == 0 || !proc.IsShell(argv[0]) {
			return pid
		}
		pid = process.Parent
	}
	return 0
}

// await returns what to print once the daemon has replied or gone.
func (p *pendingAnswer) await() []byte {
	defer p.conn.Close()
	response, err := http.ReadResponse(bufio.NewReader(p.conn), nil)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	var reply model.HookReply
	if response.StatusCode != http.StatusOK || json.NewDecoder(response.Body).Decode(&reply) != nil || reply.Answer == nil {
		return nil
	}
	return p.output(*reply.Answer)
}
