package hook

import (
	"bufio"
	"context"
	"encoding/json"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/proc"
)

const (
	// greetingTimeout is how long the daemon may take to show that it is not frozen.
	greetingTimeout = 150 * time.Millisecond
	// rulingTimeout is how long it may then take to rule, which is less than any hook's time limit.
	rulingTimeout = 3 * time.Second
	// holdMargin is how long before a hook's time limit the gate ends a hold. The hook itself does so half of that later.
	holdMargin = 2 * time.Second
)

// postCheckpoint returns nil unless the hook is at a checkpoint that waits for a clearance.
func (c Call) postCheckpoint(source harness.GateSource, d delivery) reply {
	at, ok := source.ParseCheckpoint(d.payload, c.Env)
	if !ok {
		return nil
	}
	at.MaxHold = model.Duration(maxHold(c.Env))
	stopper, stopsTurns := source.(harness.TurnStopper)
	if stopsTurns && at.Stage.PrecedesCall() {
		at.Gaps = append(at.Gaps, stopper.Gaps(c.Env, harnessPID())...)
	}
	conn, err := post(d.dir, "gate/"+source.Info().Name, d.clientEnv, at)
	if err != nil {
		return nil
	}
	if !at.Stage.Waits() {
		conn.Close()
		return nil
	}
	return func() []byte {
		ctx, cancel := whileAlive(harnessPID())
		defer cancel()
		context.AfterFunc(ctx, func() { conn.Close() }) // that withdraws a hold's ask
		clearance := awaitClearance(conn, d.time.Add(time.Duration(at.MaxHold)))
		if ctx.Err() != nil || clearance.Signal != model.SignalStop && clearance.Signal != model.SignalRefuse {
			return nil
		}
		if stopsTurns && stopper.StopTurn(ctx, c.Env, harnessPID(), d.payload, clearance) {
			<-ctx.Done()
		}
		return source.GateOutput(d.payload, clearance)
	}
}

// harnessPID returns the process that runs the hook.
var harnessPID = sync.OnceValue(func() int { return nearestNonShell(os.Getppid()) })

// whileAlive returns a context that ends soon after a process, if that is known. A harness that is killed leaves its hooks behind.
func whileAlive(pid int) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		for tick := time.Tick(time.Second); pid != 0 && ctx.Err() == nil; {
			select {
			case <-tick:
				if _, alive := proc.Lookup(pid); !alive {
					cancel()
				}
			case <-ctx.Done():
			}
		}
	}()
	return ctx, cancel
}

// maxHold returns how long a hook can wait at the gate. A harness goes on when a hook times out, so a hold must end before.
func maxHold(env model.Env) time.Duration {
	seconds, _ := strconv.Atoi(env.Get(harness.HookTimeoutVariable)) // without it, the hook cannot wait
	return max(time.Duration(seconds)*time.Second-holdMargin, 0)
}

// awaitClearance reads the gate's last word from the connection on which a checkpoint was posted, which
// may be held until some time. A daemon that fails lets the conversation go on, unless it has held it.
func awaitClearance(conn net.Conn, holdUntil time.Time) model.Clearance {
	defer conn.Close()
	goOn := model.Clearance{Signal: model.SignalGo}
	_ = conn.SetReadDeadline(time.Now().Add(greetingTimeout))      // these fail only on a closed connection, as the read then does
	response, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // that would wait for its end; conn is closed
	if err != nil {
		return goOn
	}

	var first, last model.Clearance
	lines := json.NewDecoder(response.Body)
	_ = conn.SetReadDeadline(time.Now().Add(rulingTimeout))
	if response.StatusCode != http.StatusOK || lines.Decode(&first) != nil {
		return goOn
	}
	if first.Signal != model.SignalHold {
		return first
	}
	_ = conn.SetReadDeadline(holdUntil.Add(holdMargin / 2))
	if lines.Decode(&last) != nil {
		return first.Lapsed()
	}
	return last
}
