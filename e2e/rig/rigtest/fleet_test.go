package rigtest

import (
	"context"
	"strings"
	"testing"
	"time"
)

func TestARelayCutsThePathToTemporalUntilItIsMended(t *testing.T) {
	server := Temporal(t)
	relay := Relay(t, server.Address)
	health := func(ctx context.Context) (string, error) {
		return server.Output(ctx, "operator", "cluster", "health", "--address", relay.Address)
	}

	relay.Cut()
	briefly, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if said, err := health(briefly); err == nil {
		t.Errorf("over a cut path, Temporal said %q", said)
	}

	relay.Mend()
	if said, err := health(t.Context()); err != nil || !strings.Contains(said, "SERVING") {
		t.Errorf("over a mended path, Temporal said %q, %v", said, err)
	}
}
