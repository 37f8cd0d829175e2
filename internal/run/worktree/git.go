package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"covey/internal/model"
	"covey/internal/sys/proc"
	"covey/internal/text"
)

// Env returns an environment in which git acts on the worktree that it is run in.
func Env(env model.Env) model.Env { return env.WithoutGitLocation() }

// overrides keep git from running the repository's programs, and from writing more than it is asked to.
var overrides = []string{
	"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=", "-c", "core.splitIndex=false", "-c", "core.safecrlf=false",
	"-c", "core.quotePath=false", "-c", "core.ignoreStat=false", "-c", "submodule.recurse=false", "--no-optional-locks",
	"-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "rerere.enabled=false",
}

// git runs git in one place.
type git struct {
	env   model.Env
	dir   string
	input string
}

func gitIn(env model.Env, dir string) git {
	own := env.Only("GIT_CONFIG_*", "GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL",
		"GIT_CEILING_DIRECTORIES", "GIT_EXEC_PATH", "GIT_SSH*", "GIT_LFS_*")
	return git{env: slices.Concat(env.Without("GIT_*"), own, []string{"LC_ALL=C", "GIT_TERMINAL_PROMPT=0"}), dir: dir}
}

// repository acts on a worktree's repository, and on none of its checkouts.
func repository(env model.Env, w model.Worktree) git {
	return gitIn(env, "/").with("GIT_DIR", w.GitDir)
}

// inside acts on a worktree. It is named outright, or a damaged one would lead git to a repository above it.
func inside(env model.Env, w model.Worktree) git {
	return gitIn(env, w.Path).with("GIT_DIR", filepath.Join(w.Path, ".git")).with("GIT_WORK_TREE", w.Path)
}

func (g git) with(name, value string) git {
	g.env = g.env.With(name, value)
	return g
}

// reading returns a git that has some text as its standard input.
func (g git) reading(input string) git {
	g.input = input
	return g
}

// updateIndex applies some options to any number of files.
func (g git) updateIndex(ctx context.Context, names []string, options ...string) error {
	if len(names) == 0 {
		return nil
	}
	return g.reading(strings.Join(names, "\x00")+"\x00").run(ctx, nil, slices.Concat([]string{"update-index"}, options, []string{"-z", "--stdin"})...)
}

// gitTimeout bounds any call of git. The checkout of a huge repository takes minutes.
const gitTimeout = 15 * time.Minute

// gitError is git's own account of why it failed.
type gitError struct {
	command, message string
	status           int
}

func (f *gitError) Error() string { return fmt.Sprintf("git %s: %s", f.command, f.message) }

// output returns what a command prints, less the last line break.
func (g git) output(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := g.run(ctx, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

func (g git) run(ctx context.Context, out io.Writer, args ...string) error {
	program, ok := proc.LookPath(g.env, "git")
	if !ok {
		return model.Invalid("a worktree needs git, which is not on PATH").WithFix("Install git, or add it to PATH.")
	}
	ctx, cancel := context.WithTimeoutCause(ctx, gitTimeout, fmt.Errorf("git %s has not ended within %v", args[0], gitTimeout))
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, slices.Concat(overrides, args)...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = g.dir, g.env, out, &stderr
	cmd.ExtraFiles = heldLocks(ctx)
	if g.input != "" {
		cmd.Stdin = strings.NewReader(g.input)
	}
	endGroupOnCancel(cmd)
	err := cmd.Run()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	message := text.Line(strings.TrimPrefix(stderr.String(), "fatal: "), 400)
	return &gitError{args[0], cmp.Or(message, err.Error()), cmd.ProcessState.ExitCode()}
}

// endGroupOnCancel has the end of a command's context send SIGTERM to it and its children, on which git
// clears away its locks and a half-made worktree. SIGKILL follows.
func endGroupOnCancel(cmd *exec.Cmd) {
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, 2*time.Second
	cmd.Cancel = func() error {
		err := syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGCONT) // for those that are suspended; all may be gone by now
		return err
	}
}

// commit returns the commit that a name stands for, or "" if there is none.
func (g git) commit(ctx context.Context, name string) (string, error) {
	id, err := g.output(ctx, "rev-parse", "--quiet", "--verify", name+"^{commit}")
	return id, ignoreExit1(err)
}

// hasCommits reports whether some revisions select any commit.
func (g git) hasCommits(ctx context.Context, revisions ...string) (bool, error) {
	first, err := g.output(ctx, slices.Concat([]string{"rev-list", "--max-count=1"}, revisions, []string{"--"})...)
	return first != "", err
}

// ignoreExit1 drops the error with which git says "no" or "not all of it", as opposed to "I cannot".
func ignoreExit1(err error) error {
	if f, ok := errors.AsType[*gitError](err); ok && f.status == 1 {
		return nil
	}
	return err
}
