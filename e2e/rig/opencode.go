package rig

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"covey/internal/sys/proc"
)

// The ports of machines' services lie below those that the system hands out, and so below OpenCode's own.
const (
	firstServicePort = 20000
	servicePorts     = 10000
)

// installOpenCode2 also moves the background service off its fixed port, where a real one may listen.
func (m *Machine) installOpenCode2() error {
	if err := m.installOpenCode(openCode2Program); err != nil {
		return err
	}
	port, err := m.reservePort()
	if err != nil {
		return err
	}
	return m.writeJSON(filepath.Join(m.Home, ".config", "opencode", "service.json"), object{"port": port})
}

// UpgradeOpenCode puts version 2 in place of 1.x.
func (m *Machine) UpgradeOpenCode() error {
	if err := os.Remove(filepath.Join(m.bin(), OpenCode.Name())); err != nil {
		return err
	}
	return m.installOpenCode2()
}

// reservePort finds a free TCP port. The machine holds the UDP port of the
// same number until it is closed, which keeps all other machines off it.
func (m *Machine) reservePort() (int, error) {
	for _, offset := range rand.Perm(servicePorts) {
		port := firstServicePort + offset
		address := fmt.Sprintf("127.0.0.1:%d", port)
		reservation, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		if listener, err := net.Listen("tcp", address); err == nil {
			m.portReservation = reservation
			return port, listener.Close()
		}
		reservation.Close()
	}
	return 0, errors.New("no port is free for a service")
}

// OpenCodeService returns the pid of the background service that the machine's OpenCode 2 clients share, if it runs.
func (m *Machine) OpenCodeService() (pid int, ok bool) {
	if pids := m.openCodeServices(); len(pids) > 0 {
		return pids[0], true
	}
	return 0, false
}

// openCodeServices knows the machine's services by their folder. Clients that start at once may each start one.
func (m *Machine) openCodeServices() (pids []int) {
	for _, processes := range proc.Snapshot() {
		for _, p := range processes {
			if strings.HasPrefix(proc.Cwd(p.PID), m.root+"/") && slices.Contains(proc.Args(p.PID), "--service") {
				pids = append(pids, p.PID)
			}
		}
	}
	return pids
}

// stopOpenCodeService kills the service, which outlives its clients, and frees its port.
func (m *Machine) stopOpenCodeService() {
	if m.portReservation == nil {
		return
	}
	for _, pid := range m.openCodeServices() {
		killTree(pid)
	}
	m.portReservation.Close()
}
