package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"covey/internal/model"
)

// interrupts turns Ctrl-C, SIGTERM and a closed terminal into two contexts: the
// first interrupt asks to stop the work, and the second not to wait for that.
type interrupts struct {
	first, second context.Context
	signals       chan os.Signal
	release       func()
	// sparesWork is set for work that is to outlast this command. Any signal but Ctrl-C then only ends the wait, and sets isLeaving.
	sparesWork, isLeaving atomic.Bool
}

func catchInterrupts(ctx context.Context) *interrupts {
	second, endSecond := context.WithCancel(ctx)
	first, endFirst := context.WithCancel(second)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	i := &interrupts{first: first, second: second, signals: signals, release: func() {
		signal.Stop(signals)
		endSecond()
	}}
	go func() {
		for _, end := range []context.CancelFunc{endFirst, endSecond} {
			select {
			case received := <-signals:
				if received != syscall.SIGINT && i.sparesWork.Load() && !i.caught() {
					i.isLeaving.Store(true)
					endSecond()
				}
			case <-second.Done():
			}
			end()
		}
	}()
	return i
}

// raise counts a key press as an interrupt.
func (i *interrupts) raise() {
	select {
	case i.signals <- syscall.SIGINT:
	default:
	}
}

func (i *interrupts) caught() bool { return i.first.Err() != nil }

// answerGrace is how long an interrupted command waits for the id of what it is starting: the check of a harness may hang.
const answerGrace = 3 * time.Second

// startWork makes a request that starts work. The first interrupt leaves it a moment, since the caller
// needs the answer to cancel the work. After that, or at the second, it leaves, and the daemon cancels the work.
func startWork[T any](i *interrupts, request func(context.Context) (T, error)) (started T, err error) {
	if i.caught() {
		return started, errors.New("interrupted, before anything was started")
	}
	ctx, leave := context.WithCancel(i.second)
	defer leave()
	unregister := context.AfterFunc(i.first, func() { time.AfterFunc(answerGrace, leave) })
	defer unregister()
	started, err = request(ctx)
	if err != nil && ctx.Err() != nil {
		return started, model.AsError(errors.New("interrupted, before the daemon had answered")).
			WithFix(`It cancels what it was starting; "covey ps" shows what runs.`)
	}
	return started, err
}

// explain replaces an error that an interrupt caused with a plain one.
func (i *interrupts) explain(err error) error {
	switch {
	case i.isLeaving.Load():
		return model.AsError(errors.New("no longer following the work, which goes on")).WithFix(`"covey ps" lists it, and "covey wait RUN" follows it again.`)
	case i.caught():
		return errors.New("interrupted")
	}
	return err
}
