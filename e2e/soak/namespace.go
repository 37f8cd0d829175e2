package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// outerVariable holds the user namespace of the process that started a namespaced one.
const outerVariable = "SOAK_OUTER_NAMESPACE"

func userNamespace() string {
	name, _ := os.Readlink("/proc/self/ns/user") // without it, nothing counts as our own
	return name
}

// inOwnNamespace reports whether this process has a user namespace of its own, so that its limits and mounts touch no other.
func inOwnNamespace() bool {
	outer := os.Getenv(outerVariable)
	users, _ := os.ReadFile("/proc/self/uid_map") // likewise
	return outer != "" && outer != userNamespace() && strings.HasSuffix(string(users), " 1\n")
}

// runInNamespace has a copy of this program run the scenario in new namespaces.
func (s scenario) runInNamespace(ctx context.Context, seed uint64) bool {
	unshare := func(command ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, "unshare", append([]string{"--user", "--map-root-user", "--mount"}, command...)...)
		cmd.Env = append(os.Environ(), outerVariable+"="+userNamespace())
		cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
		return cmd
	}
	if said, err := unshare("true").CombinedOutput(); err != nil {
		s.printRow("SKIPPED", 0, fmt.Sprintf("it needs a user namespace: %v: %s", err, bytes.TrimSpace(said)))
		return true
	}
	self, err := os.Executable()
	if err != nil {
		s.printRow("FAILED", 0, err.Error())
		return false
	}
	inner := unshare(self, "-seed", fmt.Sprint(seed), s.name)
	inner.Stdout, inner.Stderr = os.Stdout, os.Stderr
	return inner.Run() == nil
}
