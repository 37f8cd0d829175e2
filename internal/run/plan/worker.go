package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/tools"
	"covey/internal/run/worktree"
	"covey/internal/store"
	"covey/internal/version"
)

// Worker is a worker that is ready to be queued.
type Worker struct {
	Run   model.Run
	Terms Terms
	// HeldBy and Dormant are the request's.
	HeldBy  string
	Dormant bool
}

// Terms are all that it takes to run a worker, beside its run.
type Terms struct {
	// Assignment lacks its agent and its fallbacks, which are those of the profiles.
	Assignment store.Assignment
	// Profiles has the one in use, followed by its fallbacks.
	Profiles []Profile
	Env      model.Env
}

// Spec tells the driver of the profile in use how to run a worker. The caller adds what to say, and where to resume.
func (t Terms) Spec(run model.Run) harness.Spec {
	profile := t.Profiles[0]
	spec := harness.Spec{
		RunID: run.ID, Kind: profile.Kind, Title: run.Title,
		Model: profile.Model, Instructions: profile.Prompt, Tools: profile.Tools,
		CoveyTools: t.Assignment.CoveyTools, Covey: version.Program(),
		Program: profile.Program.Path, Dir: run.Cwd, Env: t.Env.With(model.RunVariable, run.ID),
	}
	if profile.Kind == model.KindSubagent {
		spec.Parent = t.Assignment.Parent
	}
	if in := cmp.Or(run.Worktree, t.Assignment.SharedWorktree); in != nil {
		spec.Origin, spec.Env = in.Origin(spec.Dir), worktree.Env(spec.Env).With("PWD", spec.Dir)
		spec.Instructions = strings.TrimSpace(spec.Instructions + "\n\n" + fmt.Sprintf(worktreeBriefing, in.Path, in.Branch, in.Checkout))
	}
	return spec
}

// AddedHarnesses returns those of the profiles' harnesses that are not built in, as they were when the worker was planned.
func (t Terms) AddedHarnesses() harness.Commands {
	added := harness.Commands{}
	for _, profile := range t.Profiles {
		if profile.IsAdded() {
			added[profile.Harness] = profile.Command
		}
	}
	return added
}

// CountsAsProcess reports whether a worker takes one of the machine's max_processes while it works.
// A lead does not, or leads could leave none for the workers that they wait for.
func (t Terms) CountsAsProcess(role model.Role) bool {
	isLead := len(t.Assignment.CoveyTools) > 0 && role != model.RoleTeamWorker
	return !isLead && slices.ContainsFunc(t.Profiles, Profile.hasOwnProcess)
}

// checkTimeout is longer than any driver's own waits. It bounds those for a process that is not covey's to end.
const checkTimeout = 5 * time.Minute

// check has the driver look for what would keep a worker from running, in a directory that exists.
func (t Terms) check(ctx context.Context, run model.Run, dir string) error {
	spec := t.Spec(run)
	spec.Prompt, spec.Resume = t.Assignment.Task, run.SessionID
	spec.Dir, spec.Env = dir, spec.Env.With("PWD", dir)
	silence := model.Invalid("the harness did not answer within %s", model.Duration(checkTimeout)).WithFix("If it hangs, restart it.")
	ctx, cancel := context.WithTimeoutCause(ctx, checkTimeout, silence)
	defer cancel()
	err := t.Profiles[0].Driver.Check(ctx, spec)
	if errors.Is(err, context.DeadlineExceeded) {
		return cmp.Or(context.Cause(ctx), err)
	}
	return err
}

// WorkerEnv returns a caller's environment, less what ties it to the caller's
// terminal or to a harness's session.
func (p Planner) WorkerEnv(caller model.Env, dir string) model.Env {
	personal := []string{"TMUX*", tools.Variable}
	for _, h := range p.Harnesses {
		personal = append(personal, h.Info().SessionVariables...)
	}
	return slices.DeleteFunc(caller.Without(personal...).With("PWD", dir), func(entry string) bool {
		return strings.ContainsRune(entry, 0) // no process can be started with it
	})
}

// CheckDir refuses a path that is no directory to work in.
func CheckDir(dir string) error {
	if !filepath.IsAbs(dir) {
		return model.Invalid("the working directory %q is not an absolute path", dir).WithFix("Give the whole path.")
	}
	info, err := os.Stat(dir)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if err == nil && !info.IsDir() {
		err = errors.New("not a directory")
	}
	if err != nil {
		return model.Invalid("cannot work in %s: %v", dir, err).WithFix("Create the directory, or start a new run from another.")
	}
	return nil
}
