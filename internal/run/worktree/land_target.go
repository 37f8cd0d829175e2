package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/sys/proc"
	"covey/internal/text"
)

// ErrMoved says that a target is no longer where it was read.
var ErrMoved = errors.New("the target has moved")

// Obstacle is something of the user's that moving a target would disturb.
type Obstacle struct {
	Reason string
	Files  []string
}

func (o *Obstacle) Error() string { return o.Reason }

// Target is a local branch that work lands on, as it was when it was read.
type Target struct {
	Branch, Tip string

	env model.Env
	w   model.Worktree
}

// FindTarget reads the branch that a worktree's work lands on: the one named,
// or else the one that its run was started on, or else the one that its checkout is on now.
func FindTarget(ctx context.Context, env model.Env, w model.Worktree, branch string) (t Target, err error) {
	badTarget := func(format string, args ...any) error {
		return model.Invalid(format, args...).WithFix("Name a local branch to land on.").WithFlag("--into").At("into")
	}
	t = Target{Branch: cmp.Or(branch, w.Target), env: env, w: w}
	if t.Branch == "" && !isGone(w.Checkout) {
		t.Branch, err = gitIn(env, w.Checkout).output(ctx, "branch", "--show-current")
		if err != nil {
			return t, err
		}
	}
	switch t.Branch {
	case "":
		return t, badTarget("there is no branch to land on: the run was started on none, and %s is on none", w.Checkout)
	case w.Branch:
		return t, badTarget("%s cannot land on itself", w.Branch)
	}
	t.Tip, err = Tip(ctx, env, w, t.Branch)
	if err == nil && t.Tip == "" {
		err = badTarget("there is no branch %q to land on", t.Branch)
	}
	return t, err
}

func (t Target) ref() string { return "refs/heads/" + t.Branch }

// CheckMove returns the Obstacle, if any, to giving the target the files of a commit.
func (t Target) CheckMove(ctx context.Context, commit string) error {
	_, err := t.clearCheckout(ctx, commit)
	return err
}

// Move moves the target to a child of its tip, along with the checkout that is on it.
// With an Obstacle or ErrMoved, it has changed nothing.
func (t Target) Move(ctx context.Context, commit string) error {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	checkout, err := t.clearCheckout(ctx, commit)
	switch {
	case err != nil:
	case checkout == "":
		err = repository(t.env, t.w).run(ctx, nil, "update-ref", "-m", "covey land", t.ref(), commit, t.Tip)
	default:
		err = t.fastForward(ctx, checkout, commit)
	}
	if err == nil {
		return nil
	}
	if now, readErr := Tip(ctx, t.env, t.w, t.Branch); readErr == nil && now != t.Tip {
		return ErrMoved
	}
	return err
}

// clearCheckout returns the checkout that is on the target, or "" if none is. It fails unless that can take a commit.
func (t Target) clearCheckout(ctx context.Context, commit string) (checkout string, err error) {
	if err := t.checkNotHeld(); err != nil {
		return "", err
	}
	list, err := repository(t.env, t.w).output(ctx, "worktree", "list", "--porcelain")
	if err != nil {
		return "", err
	}
	for entry := range strings.SplitSeq(list, "\n\n") {
		if lines := strings.Split(entry, "\n"); slices.Contains(lines, "branch "+t.ref()) {
			checkout = strings.TrimPrefix(lines[0], "worktree ")
			break
		}
	}
	if checkout == t.w.GitDir { // git cannot name the checkout of a submodule, or of a separate git folder
		checkout, err = t.mainCheckout(ctx)
		if err != nil {
			return "", err
		}
	}
	if checkout == "" || isGone(checkout) {
		return "", nil
	}
	g := gitIn(t.env, checkout)
	gitDir, err := g.output(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return "", err
	}
	for _, operation := range operations {
		if !isGone(filepath.Join(gitDir, operation.file)) {
			return "", &Obstacle{Reason: fmt.Sprintf("%s is under way in %s", operation.name, checkout)}
		}
	}
	files, err := t.overwritten(ctx, g, commit)
	if len(files) > 0 {
		return "", wouldOverwrite(checkout, files)
	}
	return checkout, err
}

// mainCheckout returns the run's own checkout, if that is the repository's main one.
func (t Target) mainCheckout(ctx context.Context) (string, error) {
	gitDir, err := gitIn(t.env, t.w.Checkout).output(ctx, "rev-parse", "--absolute-git-dir")
	if err == nil && gitDir != t.w.GitDir {
		err = &Obstacle{Reason: t.Branch + " is checked out in a folder that git does not name"}
	}
	return t.w.Checkout, err
}

// operations are what a user can be in the middle of, each with the file by which git knows that.
var operations = []struct{ file, name string }{
	{"MERGE_HEAD", "a merge"},
	{"CHERRY_PICK_HEAD", "a cherry-pick"},
	{"REVERT_HEAD", "a revert"},
	{"sequencer", "a cherry-pick or a revert"},
	{"rebase-merge", "a rebase"},
	{"rebase-apply", `a rebase or "git am"`},
	{"BISECT_START", "a bisect"},
}

// checkNotHeld refuses a target that a rebase or a bisect has left, and will return to.
func (t Target) checkNotHeld() error {
	gitDirs := []string{t.w.GitDir}
	linked, _ := os.ReadDir(filepath.Join(t.w.GitDir, "worktrees")) // there may be none
	for _, entry := range linked {
		gitDirs = append(gitDirs, filepath.Join(t.w.GitDir, "worktrees", entry.Name()))
	}
	for _, gitDir := range gitDirs {
		for file, name := range map[string]string{"rebase-merge/head-name": "a rebase", "rebase-apply/head-name": "a rebase", "BISECT_START": "a bisect"} {
			held, _ := os.ReadFile(filepath.Join(gitDir, file)) // it is there only meanwhile
			if strings.TrimPrefix(strings.TrimSpace(string(held)), "refs/heads/") == t.Branch {
				return &Obstacle{Reason: fmt.Sprintf("%s of %s is under way", name, t.Branch)}
			}
		}
	}
	return nil
}

// overwritten returns the files that a commit changes, and that a checkout has changed, deleted or made.
func (t Target) overwritten(ctx context.Context, checkout git, commit string) (files []string, err error) {
	status, err := checkout.paths(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all")
	if err != nil {
		return nil, err
	}
	dirty := map[string]bool{}
	for _, entry := range status {
		dirty[entry[len("XY "):]] = true
	}
	changes, err := checkout.paths(ctx, "diff-tree", "-r", "-z", "--name-status", t.Tip, commit)
	for change := range slices.Chunk(changes, 2) {
		letter, path := change[0], change[1]
		info, err := os.Lstat(filepath.Join(checkout.dir, path))
		if dirty[path] || letter == "A" && err == nil && !info.IsDir() { // git itself judges a folder, which may hold only tracked files
			files = append(files, path)
		}
	}
	return files, err
}

func wouldOverwrite(checkout string, files []string) *Obstacle {
	return &Obstacle{Reason: "it would overwrite what is not committed in " + checkout, Files: files}
}

// fastForwardScript checks that the checkout is still on the target, and that the target is still at its tip and is
// not locked: git would find the last only after it has changed the files. It is one process, so that it ends without the daemon.
const fastForwardScript = `umask "$1"; ref=$2 tip=$3 commit=$4; shift 4
test "$("$@" symbolic-ref HEAD)" = "$ref" || { echo "the checkout has left $ref"; exit 1; }
"$@" update-ref "$ref" "$tip" "$tip" &&
exec "$@" merge --quiet --ff-only --no-overwrite-ignore --no-autostash --no-verify-signatures "$commit"`

func (t Target) fastForward(ctx context.Context, checkout, commit string) error {
	// Output to a pipe would kill git halfway, once the daemon was gone.
	log, err := os.CreateTemp("", "covey-land-")
	if err != nil {
		return err
	}
	defer log.Close()
	if err := os.Remove(log.Name()); err != nil {
		return err
	}
	g := gitIn(t.env, checkout).with("GIT_REFLOG_ACTION", "covey land").withConfig("branch."+t.Branch+".mergeOptions", "")
	program, _ := proc.LookPath(g.env, "git") // it has run before
	args := []string{"-c", fastForwardScript, "sh", cmp.Or(t.env.Get(model.UmaskVariable), "022"), t.ref(), t.Tip, commit, program}
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", append(args, overrides...)...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = checkout, g.env, log, log, heldLocks(ctx)
	endGroupOnCancel(cmd)
	failure := cmd.Run()
	if failure == nil {
		return nil
	}

	said, _ := io.ReadAll(io.NewSectionReader(log, 0, model.MaxCommandOutput)) // the failure itself will do
	var files []string
	for line := range strings.Lines(string(said)) {
		if file, isListed := strings.CutPrefix(line, "\t"); isListed {
			files = append(files, strings.TrimSuffix(file, "\n"))
		}
	}
	if len(files) > 0 {
		return wouldOverwrite(checkout, files)
	}
	firstLine, _, _ := strings.Cut(string(said), "\n")
	return &Obstacle{Reason: fmt.Sprintf("git cannot update %s: %s", checkout, cmp.Or(text.Line(firstLine, 400), failure.Error()))}
}
