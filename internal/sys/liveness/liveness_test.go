package liveness_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"covey/internal/sys/liveness"
)

func TestAwaitSilence(t *testing.T) {
	const never = time.Hour
	for name, test := range map[string]struct {
		delay            time.Duration
		answers, stopped bool
		want             time.Duration
	}{
		"prompt":  {answers: true, want: never},
		"busy":    {delay: 20 * time.Second, answers: true, want: never},
		"stopped": {delay: never, stopped: true, want: 4 * time.Second},
		"hung":    {delay: never, want: 30 * time.Second},
		"deaf":    {want: 30 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), never)
				defer cancel()
				probe := func(ctx context.Context) bool {
					select {
					case <-time.After(test.delay):
					case <-ctx.Done():
					}
					return test.answers
				}
				start := time.Now()

				frozen := liveness.Check{Probe: probe, Stopped: func() bool { return test.stopped }, Patience: 30 * time.Second}.AwaitSilence(ctx)

				if took := time.Since(start); took != test.want || frozen != (test.want != never) {
					t.Errorf("frozen: %t after %v, want the end after %v", frozen, took, test.want)
				}
			})
		})
	}
}
