package opencode_test

import (
	"testing"

	"covey/internal/harness/opencode"
	"covey/internal/harness/screen/screentest"
)

func TestNoVersionMisreadsTheOthersScreens(t *testing.T) {
	for _, version := range []string{"v1", "v2"} {
		t.Run(version, func(t *testing.T) {
			t.Chdir(version)
			screentest.Screens(t, opencode.New(""))
		})
	}
}
