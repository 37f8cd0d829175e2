package setup

import (
	"cmp"
	"context"
	"path/filepath"

	"covey/internal/harness"
	"covey/internal/model"
)

// Checks says, for each thing that a harness's edits install, whether it is in place, and names what is obsolete and still there.
func Checks(ctx context.Context, harnessName string, edits []harness.Edit) (checks []model.Diagnosis) {
	for len(edits) > 0 {
		n := 1
		for n < len(edits) && edits[n].Name == edits[0].Name && edits[n].Obsolete == edits[0].Obsolete {
			n++
		}
		if check := checkOne(ctx, harnessName, edits[:n]); edits[0].Obsolete == "" || check.Level != model.DiagnosisFine {
			checks = append(checks, check)
		}
		edits = edits[n:]
	}
	return checks
}

// checkOne says whether the edits that install one thing are in place.
func checkOne(ctx context.Context, harnessName string, edits []harness.Edit) model.Diagnosis {
	name, location := edits[0].Name, edits[0].Path
	if edits[0].Owned {
		location = filepath.Dir(location)
	}
	if IsOpenOffer(edits[0]) {
		return model.Diagnosis{Subject: harnessName, Level: model.DiagnosisFine, Finding: name + " not taken", Fix: `"covey setup ` + harnessName + `" offers that.`}
	}
	changes, err := Install(edits)
	if err != nil {
		problem := model.AsError(err)
		return model.Diagnosis{Subject: harnessName, Level: model.DiagnosisBroken, Finding: name + ": " + problem.Message, Fix: problem.Fix}
	}
	if len(changes) == 0 {
		return checkApproval(ctx, edits[0], model.Diagnosis{Subject: harnessName, Level: model.DiagnosisFine, Finding: name + " installed in " + location})
	}
	finding := name + " not installed"
	if leftovers, _ := plan(edits, fileEdits.remove); len(leftovers) > 0 {
		finding = cmp.Or(edits[0].Obsolete, name+" stale: incomplete, or set up by another copy of covey")
	}
	return model.Diagnosis{Subject: harnessName, Level: model.DiagnosisLacking, Finding: finding, Fix: `Run "covey setup ` + harnessName + `".`}
}

// checkApproval adds to the check of something that is installed whether the user has put it in force.
func checkApproval(ctx context.Context, edit harness.Edit, check model.Diagnosis) model.Diagnosis {
	if edit.Approval == "" {
		return check
	}
	if err := edit.CheckApproval(ctx); err != nil {
		check.Level, check.Finding, check.Fix = model.DiagnosisLacking, check.Finding+", but "+err.Error(), edit.Approval
		return check
	}
	check.Finding += ", and trusted"
	return check
}
