package view

import "covey/internal/model"

// LandOutcome says on one line how a landing has ended.
func LandOutcome(l model.Landing) string {
	switch {
	case l.PullRequest != "":
		return Green.Paint("✓ pushed ") + Plain.Line(model.ShortID(l.Commit)+" to "+l.PullRequest)
	case l.Status == model.LandLanded:
		return Green.Paint("✓ landed ") + Plain.Line("on "+l.Into+" as "+model.ShortID(l.Commit))
	case l.Status == model.LandNothing:
		return Faint.Line("- nothing to land: " + l.Reason)
	}
	return Red.Paint("✗ not landed: ") + Plain.Line(l.Reason)
}
