package setup

import (
	"path/filepath"

	"covey/internal/harness"
	"covey/internal/model"
)

// Checks says, for each thing that a harness's edits install, whether it is in place.
func Checks(harnessName string, edits []harness.Edit) (checks []model.Check) {
	for len(edits) > 0 {
		n := 1
		for n < len(edits) && edits[n].Name == edits[0].Name {
			n++
		}
		checks, edits = append(checks, checkOne(harnessName, edits[:n])), edits[n:]
	}
	return checks
}

// checkOne says whether the edits that install one thing are in place.
func checkOne(harnessName string, edits []harness.Edit) model.Check {
	name, place := edits[0].Name, edits[0].Path
	if edits[0].Owned {
		place = filepath.Dir(place)
	}
	check := model.Check{Subject: harnessName, Level: model.CheckLacking, Fix: `Run "covey setup ` + harnessName + `".`}
	changes, err := Install(edits)
	if err != nil {
		problem := model.AsError(err)
		check.Level, check.Finding, check.Fix = model.CheckBroken, name+": "+problem.Message, problem.Fix
		return check
	}
	if len(changes) == 0 {
		return model.Check{Subject: harnessName, Level: model.CheckFine, Finding: name + " installed in " + place}
	}
	check.Finding = name + " not installed"
	if traces, _ := plan(edits, fileEdits.remove); len(traces) > 0 {
		check.Finding = name + " stale: incomplete, or set up by another copy of covey"
	}
	return check
}
