package land

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"covey/internal/model"
	"covey/internal/run/shell"
	"covey/internal/run/worktree"
	"covey/internal/sys/proc"
	"covey/internal/text"
)

var webAddress = regexp.MustCompile(`(?m)^https?://\S+$`)

// pullRequest is where the work goes in place of the target.
type pullRequest struct {
	remote worktree.Remote
	// pushed is the commit that the remote has of the branch, or "".
	pushed string
}

// preparePullRequest finds what is missing, before anything is pushed.
func (r *round) preparePullRequest(ctx context.Context) (_ *pullRequest, err error) {
	if _, ok := proc.LookPath(r.env, "gh"); !ok {
		return nil, model.Invalid("a pull request needs gh, which is not on PATH").WithFix(`Install GitHub's CLI and run "gh auth login", or land without a pull request.`).WithFlag("--pr").At("pr")
	}
	var pull pullRequest
	pull.remote, err = r.target.Remote(ctx, r.settings.Timeout)
	if err != nil {
		return nil, err
	}
	r.show("asking %s for the branch", pull.remote.Name)
	pull.pushed, err = pull.remote.Fetch(ctx)
	if err != nil {
		return nil, err
	}
	isAhead, err := pull.remote.Lacks(ctx)
	if isAhead {
		r.warn(fmt.Sprintf("%s has commits that %s/%[1]s lacks, and a pull request shows them too", r.target.Branch, pull.remote.Name))
	}
	return &pull, err
}

// deliverPullRequest pushes the checked files, unless the remote has them, and sees to it that they have a pull request.
func (r *round) deliverPullRequest(ctx context.Context) error {
	commit := r.pull.pushed
	parents, err := r.parentsOfPush(ctx)
	if err != nil {
		return err
	}
	if len(parents) > 0 {
		commit, err = r.squash(ctx, parents...)
		if err != nil {
			return err
		}
		r.show("pushing to %s", r.pull.remote.Name)
		if err := r.pull.remote.Push(ctx, commit); err != nil {
			return err
		}
	}
	if last := r.w.Landing; last != nil && last.Commit == commit && last.Into == r.target.Branch {
		r.outcome.PullRequest = last.PullRequest
	}
	if r.outcome.PullRequest == "" {
		r.outcome.PullRequest, err = r.openPullRequest(ctx)
	}
	r.outcome.Status, r.outcome.Commit = model.LandLanded, commit
	return err
}

// parentsOfPush returns those of the commit to push, which builds on what was pushed before. It returns none if nothing is new.
func (r *round) parentsOfPush(ctx context.Context) ([]string, error) {
	pushed := r.pull.pushed
	if pushed == "" {
		return []string{r.target.Tip}, nil
	}
	if hasTarget, err := worktree.Contains(ctx, r.env, r.w, pushed, r.target.Tip); err != nil || !hasTarget {
		return []string{pushed, r.target.Tip}, err
	}
	if changed, err := worktree.ChangedFiles(ctx, r.env, r.w, pushed, r.tip); err != nil || len(changed) == 0 {
		return nil, err
	}
	return []string{pushed}, nil
}

// openPullRequest returns the address of a new pull request, or of the one that the branch has.
func (r *round) openPullRequest(ctx context.Context) (string, error) {
	r.show("opening a pull request")
	message, err := r.message(ctx)
	if err != nil {
		return "", err
	}
	title, body, _ := strings.Cut(message, "\n")
	line := text.ShellLine("gh", "pr", "create", "--head", r.w.PullBranch(), "--base", r.target.Branch, "--title", title, "--body", strings.TrimSpace(body))
	result, err := shell.Command{Line: line, Dir: r.w.Checkout, Env: worktree.Env(r.env).With("GH_PROMPT_DISABLED", "1"), Timeout: r.settings.Timeout}.Run(ctx)
	if err != nil {
		return "", err
	}
	address := webAddress.FindString(result.Output)
	if address != "" && (result.Failure == "" || strings.Contains(result.Output, "already exists")) {
		return address, nil
	}
	return "", model.Conflict("%s is pushed, but gh has named no pull request (%s): %s", r.w.PullBranch(), cmp.Or(result.Failure, "exit status 0"), text.Line(result.Output, 600)).
		WithFix(`See "gh auth status", and land again.`)
}
