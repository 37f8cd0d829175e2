package v2_test

import (
	"testing"

	"covey/internal/harness/opencode/common/pane"
	v2 "covey/internal/harness/opencode/v2"
	"covey/internal/harness/screen/screentest"
)

var observer = pane.Observer{v2.Dialect{}}

func TestScreens(t *testing.T) { screentest.Screens(t, observer) }

func TestQuotedScreensChangeNothing(t *testing.T) {
	screentest.Quotations(t, observer, "reply", "  ┃  Explain the repo. SLOW 6", "  ┃  ")
	screentest.Quotations(t, observer, "permission-subagent-reject", "  ┃  build\\\"}\"}", "  ┃  ")
}

func FuzzReadScreen(f *testing.F) { screentest.Fuzz(f, observer) }
