package proc

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// CatchInterrupts returns contexts that end at the first and at the second Ctrl-C, SIGTERM or closed terminal, until
// release is called. The signals pass through a channel with room for two, to which the caller may add its own.
func CatchInterrupts(ctx context.Context, signals chan os.Signal) (first, second context.Context, release func()) {
	second, endSecond := context.WithCancel(ctx)
	first, endFirst := context.WithCancel(second)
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
	return first, second, func() {
		signal.Stop(signals)
		endSecond()
	}
}
