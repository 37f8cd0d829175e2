package rig_test

import (
	"os/signal"
	"syscall"
	"testing"

	"covey/e2e/rig/rigtest"
)

func TestAHangUpEndsAProcessWhenTheTestsRunUnderNohup(t *testing.T) {
	signal.Ignore(syscall.SIGHUP)
	if result := rigtest.New(t).Run("sh", "-c", "kill -HUP $$"); result.Status != -1 {
		t.Errorf("the shell outlived its hang-up: %v", result)
	}
}
