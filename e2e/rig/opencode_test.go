package rig_test

import (
	"fmt"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/internal/sys/proc"
)

func TestEachMachineHasAnOpenCodeServiceOfItsOwn(t *testing.T) {
	const fixedPort = ":49374"
	pids := map[string]int{} // by URL
	t.Run("while they are open", func(t *testing.T) {
		for range 2 {
			m := rigtest.New(t, rig.OpenCode2)
			if pid, ok := m.OpenCodeService(); ok {
				t.Fatalf("a new machine has the service %d", pid)
			}
			m.Run("opencode", "service", "start")
			url := strings.TrimSpace(m.Run("opencode", "service", "status").Stdout)
			pid, ok := m.OpenCodeService()
			if !ok || !strings.HasPrefix(url, "http://127.0.0.1:") || strings.HasSuffix(url, fixedPort) || pids[url] != 0 {
				t.Fatalf("the service %d is at %q, beside %v", pid, url, pids)
			}
			pids[url] = pid
		}
	})
	for url, pid := range pids {
		rigtest.New(t).Eventually(func() error {
			if _, alive := proc.Lookup(pid); alive {
				return fmt.Errorf("the service at %s has outlived its machine", url)
			}
			return nil
		})
	}
}
