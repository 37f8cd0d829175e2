package rigtest

import (
	"context"
	"testing"

	"covey/e2e/rig"
)

// Temporal starts a server for a test, with settings of its dynamic configuration. It skips the test as New does.
func Temporal(t testing.TB, settings ...string) *rig.Temporal {
	t.Helper()
	if testing.Short() {
		t.Skip("runs real programs")
	}
	ctx, cancel := context.WithTimeout(t.Context(), waitTimeout)
	defer cancel()
	server, err := rig.StartTemporal(ctx, settings...)
	check(t, err)
	t.Cleanup(func() {
		if err := server.Close(); err != nil {
			t.Errorf("stop Temporal: %v", err)
		}
	})
	return server
}

// Relay starts a path to a server, which the test can cut and mend.
func Relay(t testing.TB, server string) *rig.Relay {
	t.Helper()
	relay, err := rig.StartRelay(server)
	check(t, err)
	t.Cleanup(relay.Close)
	return relay
}

// InstallFleet puts covey and covey-fleet on the PATH.
func (m *Machine) InstallFleet() {
	m.t.Helper()
	check(m.t, m.Machine.InstallFleet())
}
