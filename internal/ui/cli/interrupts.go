package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"covey/internal/model"
)

// interrupts turns Ctrl-C, SIGTERM and a closed terminal into two contexts: the
// first interrupt asks to stop the work, and the second not to wait for that.
type interrupts struct {
	first, second context.Context
	signals       chan os.Signal
	release       func()
}

func catchInterrupts(ctx context.Context) *interrupts {
	second, endSecond := context.WithCancel(ctx)
	first, endFirst := context.WithCancel(second)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		for _, end := range []context.CancelFunc{endFirst, endSecond} {
			select {
			case <-signals:
			case <-second.Done():
			}
			end()
		}
	}()
	return &interrupts{first, second, signals, func() {
		signal.Stop(signals)
		endSecond()
	}}
}

// raise counts a key press as an interrupt.
func (i *interrupts) raise() {
	select {
	case i.signals <- syscall.SIGINT:
	default:
	}
}

func (i *interrupts) caught() bool { return i.first.Err() != nil }

// startWork makes a request that starts work. The first interrupt does not cut it short, since the
// caller needs the answer to cancel the work. The second does, and then the daemon cancels it.
func startWork[T any](i *interrupts, request func(context.Context) (T, error)) (started T, err error) {
	if i.caught() {
		return started, errors.New("interrupted, before anything was started")
	}
	started, err = request(i.second)
	if err != nil && i.second.Err() != nil {
		return started, model.AsError(errors.New("interrupted, before the daemon had answered")).
			WithFix(`It cancels what it was starting; "covey ps" shows what runs.`)
	}
	return started, err
}

// explain replaces an error that an interrupt caused with a plain one.
func (i *interrupts) explain(err error) error {
	if i.caught() {
		return errors.New("interrupted")
	}
	return err
}
