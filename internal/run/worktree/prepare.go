package worktree

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"covey/internal/model"
	"covey/internal/run/shell"
	"covey/internal/text"
)

const (
	// CheckoutVariable holds the checkout's path, for a set-up.
	CheckoutVariable = "COVEY_CHECKOUT"
	// failureLength is how much of the end of a failed set-up's output its error has.
	failureLength = 300
	// leftoverMessage is that of a commit of what no turn of a worker has committed.
	leftoverMessage = "Save what was left in the worktree"
)

// Prepare makes a worktree ready to use, unless that has succeeded since its folder was made.
// It copies files from the checkout, and then runs the set-up, which it reports as a step.
func (m *Manager) Prepare(ctx context.Context, env model.Env, w model.Worktree, report func(model.Step)) (warnings []string, err error) {
	if w.Setup == nil {
		return nil, nil
	}
	if f, err := openFolder(ctx, env, w); err != nil || f.local.Ready {
		return nil, err
	}
	// What somebody has made since a set-up failed is no byproduct of this one.
	warnings, err = m.Checkpoint(ctx, env, w, leftoverMessage, false)
	if err != nil {
		return warnings, err
	}
	f, unlock, err := m.lockFolder(ctx, env, w)
	if err != nil {
		return warnings, err
	}
	defer unlock()
	f.local.SettingUp = true
	if err := f.save(); err != nil {
		return warnings, err
	}
	copyWarnings, err := f.copyFromCheckout(ctx, gitIn(env, w.Checkout))
	warnings = append(warnings, copyWarnings...)
	if err == nil && w.Setup.Command != "" {
		err = runSetup(ctx, env, w, report)
	}

	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	f.local.Ready = err == nil
	if err := cmp.Or(err, f.markByproducts(ctx)); err != nil {
		return warnings, err
	}
	changed, err := f.git.paths(ctx, "diff", "-z", "--name-only", "--ignore-submodules=dirty")
	if len(changed) > 0 {
		warnings = append(warnings, "worktree.setup has changed what git tracks, which counts as work: "+text.Line(strings.Join(changed, ", "), failureLength))
	}
	return warnings, err
}

func runSetup(ctx context.Context, env model.Env, w model.Worktree, report func(model.Step)) error {
	dir := filepath.Join(w.Path, w.Setup.Dir)
	command := shell.Command{Line: w.Setup.Command, Dir: dir, Env: Env(env).With(CheckoutVariable, w.Checkout), Timeout: w.Setup.Timeout}
	result, err := command.RunAsStep(ctx, model.ToolSetup, report)
	if err != nil || result.Failure == "" {
		return err
	}
	failure := fmt.Sprintf("worktree.setup has failed (%s)", result.Failure)
	if end := []rune(strings.Join(strings.Fields(result.Output), " ")); len(end) > failureLength {
		failure += ": …" + string(end[len(end)-failureLength:])
	} else if len(end) > 0 {
		failure += ": " + string(end)
	}
	return model.Conflict("%s", failure).WithFix("Mend the command, or what it needs.")
}
