package telemetry

import (
	"errors"
	"math/rand/v2"
	"time"
)

const (
	// maxAttempts is how often spans are offered to a collector that takes none.
	maxAttempts = 6
	minBackoff  = time.Second
	maxBackoff  = 16 * time.Second
	// maxRetryAfter bounds the wait that a collector can ask for, so that all attempts fit in maxSpanAge.
	maxRetryAfter = 10 * time.Minute
)

// isRetryable reports whether a request has failed in a way that OTLP lets a client retry.
func isRetryable(err error) bool {
	if rejected, ok := errors.AsType[*rejection](err); ok {
		return rejected.retryable
	}
	return err != nil // the collector was not reached
}

// backoff returns the wait after some failures in a row, the last of which is err.
// It doubles, with jitter, and is at least what the collector has asked for.
func backoff(failures int, err error) time.Duration {
	delay := min(minBackoff<<min(failures-1, maxAttempts), maxBackoff)
	delay += rand.N(delay / 5)
	if rejected, ok := errors.AsType[*rejection](err); ok {
		delay = max(delay, min(rejected.retryAfter, maxRetryAfter))
	}
	return delay
}

// retrySeconds converts a collector's figure, which could overflow a Duration.
func retrySeconds(seconds uint64) time.Duration {
	return time.Duration(min(seconds, uint64(maxRetryAfter/time.Second))) * time.Second
}
