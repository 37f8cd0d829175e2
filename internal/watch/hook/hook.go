// Package hook carries events from a harness's hooks to the daemon.
//
// It runs inside an agent's turn, so it is quick and never fails: an event that
// the daemon cannot take goes to a bounded spool, and one that cannot be read is
// dropped. Only a hook that waits for a person, or at the gate, outlasts forwardTimeout.
package hook

import (
	"bufio"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os/signal"
	"slices"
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
	// forwardTimeout bounds all but the wait for a reply.
	forwardTimeout = time.Second
	// ruleTimeout bounds the wait for a rule's answer, where the agent waits with the hook. The last replyTime of it is for the answer to arrive.
	ruleTimeout = 200 * time.Millisecond
	replyTime   = 20 * time.Millisecond
	maxInput    = 64 << 20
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

// reply waits for the daemon's word, and returns what to print of it.
type reply func() []byte

// Run forwards the event on standard input, given the arguments after "hook".
// It may leave a goroutine stuck on that input: the process is to exit next.
func (c Call) Run(args []string) {
	defer ignorePanic()
	forwarded := make(chan []reply, 1)
	go func() {
		defer close(forwarded)
		defer ignorePanic()
		forwarded <- c.forward(args)
	}()
	select {
	case replies := <-forwarded:
		c.printFirst(replies)
	case <-time.After(forwardTimeout):
	}
}

// printFirst prints the first of the replies that has something to say.
func (c Call) printFirst(replies []reply) {
	for _, await := range replies {
		if output := await(); len(output) > 0 {
			signal.Ignore(syscall.SIGPIPE) // the harness may have stopped listening
			_, _ = c.Stdout.Write(output)  // and then it has no use for this
			return
		}
	}
}

// ignorePanic keeps a panic from becoming exit status 2, which tells Claude Code to block the agent's action.
func ignorePanic() { _ = recover() }

// delivery is a hook's input on its way to the daemon.
type delivery struct {
	dir       statedir.Dir
	clientEnv model.Env
	payload   []byte
	time      time.Time
}

// forward posts what the hook's input says to the gate and to the monitor, and returns the replies that are due.
func (c Call) forward(args []string) (replies []reply) {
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
	d := delivery{dir, c.Env.Only(append(harness.FolderVariables(harnesses), tmux.Variables...)...), payload, now}
	if source, ok := harness.Find[harness.GateSource](harnesses, name); ok {
		replies = append(replies, c.postCheckpoint(source, d))
	}
	if source, ok := harness.Find[harness.HookSource](harnesses, name); ok {
		replies = append(replies, c.postEvent(source, d))
	}
	return slices.DeleteFunc(replies, func(r reply) bool { return r == nil })
}

// postEvent returns nil unless the event waits for an answer, or a rule may give one.
func (c Call) postEvent(source harness.HookSource, d delivery) reply {
	event, err := source.ParseHook(d.payload, c.Env)
	if err != nil {
		return nil
	}
	c.annotate(&event, d.time)

	if !event.Waits && event.Ask != nil && event.Ask.Input != nil {
		event.ListensFor = model.Duration(ruleTimeout - replyTime)
	}

	name := source.Info().Name
	conn, err := post(d.dir, "hooks/"+name, d.clientEnv, event)
	switch {
	case err != nil:
		event.Waits = false
		_ = spool(d.dir, spooled{name, event}) // there is nobody to tell
	case event.Waits || event.ListensFor > 0:
		if !event.Waits {
			_ = conn.SetReadDeadline(d.time.Add(ruleTimeout)) // it fails only on a closed connection, as the read then does
		}
		return func() []byte {
			if answer := awaitAnswer(conn); answer != nil {
				return source.HookOutput(d.payload, *answer)
			}
			return nil
		}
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
		e.PID = harnessPID()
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

// awaitAnswer returns a rule's or a person's answer, or nil, once the daemon has replied or gone.
func awaitAnswer(conn net.Conn) *model.Answer {
	defer conn.Close()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	var reply model.HookReply
	if response.StatusCode != http.StatusOK || json.NewDecoder(response.Body).Decode(&reply) != nil {
		return nil
	}
	return reply.Answer
}
