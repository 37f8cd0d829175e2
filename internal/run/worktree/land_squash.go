package worktree

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"covey/internal/model"
	"covey/internal/run/shell"
	"covey/internal/text"
)

const (
	// squashMessageName is a file in a worktree's git folder. While it is there, Squash may have detached the worktree's HEAD.
	squashMessageName = "COVEY_SQUASH_MSG"
	// squashedSubject is that of the merge by which a branch remembers its squash.
	squashedSubject = "Offer the work for landing"
	// gitFatal is how git fails by itself. A hook's refusal is status 1.
	gitFatal = "exit status 128"
)

// Squash describes one commit of all of a worktree's files.
type Squash struct {
	// Parents are one commit, or two.
	Parents []string
	Message string
	// Timeout bounds the hooks and the signing together.
	Timeout model.Duration
}

// Make makes the commit as the user would: with their identity and signature, and their checkout's hooks.
// It is on no branch. If a hook refuses, there is no commit, and the result says why.
// What a hook has changed is left in the worktree, and may be in the commit.
func (s Squash) Make(ctx context.Context, env model.Env, w model.Worktree) (commit string, result model.CommandResult, err error) {
	f, err := openFolder(ctx, env, w)
	if err != nil {
		return "", result, err
	}
	g, gitDir := f.git, f.gitDir
	messageFile := filepath.Join(gitDir, squashMessageName)
	line := []string{"git", "-c", "gc.auto=0", "-c", "maintenance.auto=false"}
	if hooks := configuredHooks(ctx, env, w); hooks != "" {
		line = append(line, "-c", "core.hooksPath="+hooks)
	}
	line = append(line, "commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file", messageFile)

	if err := os.WriteFile(messageFile, []byte(s.Message), 0o600); err != nil {
		return "", result, err
	}
	defer func() { err = cmp.Or(err, f.reattach(ctx)) }()
	// Only HEAD moves. The files and the index stay, and so does the branch, whatever happens next.
	if err := g.run(ctx, nil, "update-ref", "--no-deref", "HEAD", s.Parents[0]); err != nil {
		return "", result, err
	}
	if len(s.Parents) > 1 {
		if err := os.WriteFile(filepath.Join(gitDir, "MERGE_HEAD"), []byte(s.Parents[1]+"\n"), 0o600); err != nil {
			return "", result, err
		}
	}
	result, err = shell.Command{Line: "exec " + text.ShellLine(line...), Dir: w.Path, Env: Env(env), Timeout: s.Timeout}.Run(ctx)
	switch {
	case err != nil:
		return "", result, err
	case result.Failure == gitFatal:
		return "", result, model.Conflict("git cannot commit: %s", text.Line(result.Output, 600)).
			WithFix(`See that "git commit" works in %s without asking for anything, and land again.`, w.Checkout)
	case result.Failure != "":
		return "", result, nil
	}
	commit, err = g.commit(ctx, "HEAD")
	return commit, result, err
}

// configuredHooks returns the folder that core.hooksPath names for the checkout, or "". A relative one would
// otherwise be looked for in the worktree, where it is missing if git ignores it, and where the work could change it.
func configuredHooks(ctx context.Context, env model.Env, w model.Worktree) string {
	g := gitIn(env, w.Checkout)
	if isGone(w.Checkout) {
		g = inside(env, w)
	}
	// Each value comes after its scope. The last is covey's own, from the command line.
	entries, _ := g.paths(ctx, "config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath") // git commit reports bad settings
	if len(entries) < 4 {
		return ""
	}
	hooks := entries[len(entries)-3]
	if filepath.IsAbs(hooks) {
		return hooks
	}
	return filepath.Join(g.dir, hooks)
}

// RecordSquash merges a squash into the branch that it was made of, which changes no file.
// Should covey die before it has stored where the squash went, RecordedSquash still finds it.
func RecordSquash(ctx context.Context, env model.Env, w model.Worktree, tip, squash string) error {
	if squash == tip { // a lone checkpoint of the same second
		return nil
	}
	g := repository(env, w).asCovey()
	merge, err := g.output(ctx, "commit-tree", "--no-gpg-sign", "-p", tip, "-p", squash, "-m", squashedSubject, tip+"^{tree}")
	if err != nil {
		return err
	}
	return g.run(ctx, nil, "update-ref", branchRef(w), merge, tip)
}

// RecordedSquash returns the squash of a branch that has not changed since, or "".
func RecordedSquash(ctx context.Context, env model.Env, w model.Worktree) (string, error) {
	last, err := repository(env, w).output(ctx, "log", "--max-count=1", "--no-show-signature", "--format=%P %s", branchRef(w), "--")
	if fields := strings.SplitN(last, " ", 3); len(fields) == 3 && fields[2] == squashedSubject {
		return fields[1], err
	}
	return "", err
}

// DropCheckpoints moves a worktree's branch to its base, if it has the same files: the commit that its work has landed as.
func DropCheckpoints(ctx context.Context, env model.Env, w model.Worktree) error {
	tip, err := Tip(ctx, env, w, w.Branch)
	if err != nil || tip == "" {
		return err
	}
	if changed, err := ChangedFiles(ctx, env, w, w.Base, tip); err != nil || len(changed) > 0 {
		return err
	}
	return repository(env, w).run(ctx, nil, "update-ref", branchRef(w), w.Base, tip)
}
