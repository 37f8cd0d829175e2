package monitor

import (
	"testing"
	"time"

	"covey/internal/harness"
	"covey/internal/sys/proc"
	"covey/internal/watch/probe"
)

func TestANewPaneIsNotAsOldAsItsSharedDaemon(t *testing.T) {
	opened := time.Now().Add(-6 * time.Second)
	s := &session{
		listing: &harness.LiveSession{Shared: true}, startedAt: time.Now().Add(-13 * time.Minute),
		process: &probe.Process{Info: proc.Info{Started: opened}},
	}
	if got := placeholderFor(s).CreatedAt; !got.Equal(opened) {
		t.Errorf("the session is from %s, and its pane from %s", got, opened)
	}
}
