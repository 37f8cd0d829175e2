package rigtest

import "covey/e2e/rig"

// ServeSSH lets other machines log in to this one until the test ends. As with New, a missing program skips the test.
func (m *Machine) ServeSSH() *rig.SSHServer {
	m.t.Helper()
	server, err := m.StartSSHServer(m.ctx)
	check(m.t, err)
	m.t.Cleanup(server.Close)
	return server
}

// InstallSSH gives the machine an ssh that reaches just some destinations.
func (m *Machine) InstallSSH(destinations ...rig.SSHDestination) {
	m.t.Helper()
	check(m.t, m.Machine.InstallSSH(destinations...))
}
