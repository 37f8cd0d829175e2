package harness

import (
	"log"
	"os"
	"strings"
	"testing"
)

type brokenObserver struct{ Observer }

func (brokenObserver) ReadScreen(screen, _ string) Screen { return Screen{Title: screen[1000:]} }

func TestAScreenThatTripsItsReaderIsNotUnderstoodAndLoggedOnce(t *testing.T) {
	var logged strings.Builder
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	lastPanic.Store("")

	for range 2 {
		if screen := ReadScreen(brokenObserver{}, "short", ""); screen.Status != "" {
			t.Errorf("the screen is %+v", screen)
		}
	}

	if got := logged.String(); strings.Count(got, "brokenObserver.ReadScreen") == 0 || strings.Count(got, "\n") != 1 {
		t.Errorf("the log is %q", got)
	}
}
