package worktree

import (
	"context"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/run/shell"
	"covey/internal/text"
)

// Remote is where the branch of a pull request is pushed.
type Remote struct {
	Name string
	// Timeout bounds each exchange with it.
	Timeout model.Duration

	target Target
}

// Remote returns the one that git would push the target to, or else origin, or else the only one.
func (t Target) Remote(ctx context.Context, timeout model.Duration) (Remote, error) {
	g := repository(t.env, t.w)
	list, err := g.output(ctx, "remote")
	if err != nil {
		return Remote{}, err
	}
	names := strings.Fields(list)
	var choices []string
	for _, key := range []string{"branch." + t.Branch + ".pushRemote", "remote.pushDefault", "branch." + t.Branch + ".remote"} {
		name, _ := g.output(ctx, "config", "--get", key) // it may be unset
		choices = append(choices, name)
	}
	choices = append(choices, "origin")
	if len(names) == 1 {
		choices = append(choices, names[0])
	}
	for _, name := range choices {
		if slices.Contains(names, name) {
			return Remote{Name: name, Timeout: timeout, target: t}, nil
		}
	}
	return Remote{}, model.Invalid("a pull request needs a remote, and %s has none for %s", t.w.Checkout, t.Branch).
		WithFix(`Add one with "git remote add origin URL", or land without a pull request.`).WithFlag("--pr").At("pr")
}

// Lacks reports whether the target has commits that the remote's branch of that name had not, when it was last fetched.
func (r Remote) Lacks(ctx context.Context) (bool, error) {
	t := r.target
	return repository(t.env, t.w).hasCommits(ctx, "--ignore-missing", t.Tip, "--not", "refs/remotes/"+r.Name+"/"+t.Branch)
}

func (r Remote) ref() string { return "refs/heads/" + r.target.w.PullBranch() }

// Fetch returns the commit of the pull request's branch on the remote, or "" if it has not been pushed.
func (r Remote) Fetch(ctx context.Context) (string, error) {
	ref := r.ref()
	listed, err := r.exchange(ctx, "ls-remote", "--", r.Name, ref)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(listed) {
		if fields := strings.Fields(line); len(fields) == 2 && fields[1] == ref {
			_, err = r.exchange(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules", "--", r.Name, ref)
			return fields[0], err
		}
	}
	return "", nil
}

// Push gives the pull request's branch on the remote a commit, and never by force.
func (r Remote) Push(ctx context.Context, commit string) error {
	_, err := r.exchange(ctx, "push", "--quiet", "--no-follow-tags", "--", r.Name, commit+":"+r.ref())
	return err
}

// exchange runs git as the user would, with their credential helpers and their checkout's hooks.
func (r Remote) exchange(ctx context.Context, args ...string) (string, error) {
	env, w := r.target.env, r.target.w
	line := "exec git " + text.ShellLine(args...)
	// In the checkout, since a remote's address and the hooks' folder may be relative to it.
	command := shell.Command{Line: line, Dir: w.Checkout, Env: Env(env).With("GIT_TERMINAL_PROMPT", "0"), Timeout: r.Timeout}
	result, err := command.Run(ctx)
	if err == nil && result.Failure != "" {
		err = model.Conflict("git %s with %s has failed (%s): %s", args[0], r.Name, result.Failure, text.Line(result.Output, 600)).
			WithFix(`See that "git push" works in %s without asking for anything, and land again.`, w.Checkout)
	}
	return result.Output, err
}
