package cli

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
)

func TestOnlyASecondInterruptCutsAStartShort(t *testing.T) {
	interrupts := catchInterrupts(t.Context())
	defer interrupts.release()
	id, err := startWork(interrupts, func(ctx context.Context) (string, error) {
		interrupts.raise()
		<-interrupts.first.Done()
		return "id", ctx.Err()
	})
	if id != "id" || err != nil {
		t.Errorf("after one interrupt, got %q, %v", id, err)
	}
	_, err = startWork(interrupts, func(context.Context) (string, error) { return "id", nil })
	if err == nil || !strings.Contains(err.Error(), "before anything was started") {
		t.Errorf("a start after an interrupt gave %v", err)
	}

	twice := catchInterrupts(t.Context())
	defer twice.release()
	_, err = startWork(twice, func(ctx context.Context) (string, error) {
		twice.raise()
		twice.raise()
		<-ctx.Done()
		return "", ctx.Err()
	})
	if err == nil || !strings.Contains(err.Error(), "before the daemon had answered") {
		t.Errorf("after two interrupts, got %v", err)
	}
}

func TestOneInterruptEndsAStartThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, interrupt := context.WithCancel(t.Context())
		_, err := startWork(&interrupts{first: first, second: t.Context()}, func(ctx context.Context) (string, error) {
			interrupt()
			<-ctx.Done()
			return "", ctx.Err()
		})
		if err == nil || !strings.Contains(err.Error(), "before the daemon had answered") {
			t.Errorf("got %v", err)
		}
	})
}
