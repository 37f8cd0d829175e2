package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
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

// explain replaces an error that an interrupt caused with a plain one.
func (i *interrupts) explain(err error) error {
	if i.first.Err() != nil {
		return errors.New("interrupted")
	}
	return err
}
