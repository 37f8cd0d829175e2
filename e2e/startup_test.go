package e2e

import (
	"fmt"
	"strings"
	"testing"

	"covey/e2e/rig/rigtest"
)

// Every command pays for every package's variables. Their bytes stand for their time, which a test cannot rely on.
func TestNoPackageDoesMuchAtTheStart(t *testing.T) {
	t.Parallel()
	const maxBytes = 64 << 10
	m := rigtest.New(t)
	m.Env = m.Env.With("GODEBUG", "inittrace=1")
	trace := m.Covey("--version").Stderr
	seen := 0
	for line := range strings.Lines(trace) {
		var pkg string
		var at, took float64
		var bytes int
		if _, err := fmt.Sscanf(line, "init covey/%s @%f ms, %f ms clock, %d bytes", &pkg, &at, &took, &bytes); err != nil {
			continue
		}
		if seen++; bytes > maxBytes {
			t.Errorf("%s allocates %d bytes at every start: compile its patterns on first use, with sync.OnceValue", pkg, bytes)
		}
	}
	if seen == 0 {
		t.Errorf("the trace names no package of covey's:\n%s", trace)
	}
}
