package land_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"covey/internal/daemon/daemontest"
	"covey/internal/model"
	"covey/internal/run/keeper"
)

func TestMain(m *testing.M) {
	keeper.KeepIfAsked()
	m.Run()
}

// fixture is a daemon, and a project with one commit on main.
type fixture struct {
	*testing.T
	m    *daemontest.Machine
	home string
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	m := daemontest.New(t)
	m.Env = m.Env.With("PATH", m.Env.Get("PATH")+":"+os.Getenv("PATH")).With("GIT_CONFIG_NOSYSTEM", "1")
	f := &fixture{T: t, m: m, home: m.Env.Get("HOME")}
	f.sh(`git config --global user.name Test; git config --global user.email test@example.com
		git init -q -b main; seq 9 > numbers; echo notes > notes; printf '*.log\n.env\n' > .gitignore; git add .; git commit -qm first`)
	m.StartDaemon()
	return f
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// sh runs a script in the project.
func (f *fixture) sh(script string) string {
	f.Helper()
	cmd := exec.CommandContext(f.m.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = f.m.Project, f.m.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (f *fixture) prints(script, want string) {
	f.Helper()
	if got := f.sh(script); got != want {
		f.Errorf("%s prints:\n%s\nwant:\n%s", script, got, want)
	}
}

func (f *fixture) contains(got string, wants ...string) {
	f.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			f.Errorf("%q is not in:\n%s", want, got)
		}
	}
}

// program writes a script, at a path from the home folder.
func (f *fixture) program(path, script string) {
	f.Helper()
	path = filepath.Join(f.home, path)
	f.check(os.MkdirAll(filepath.Dir(path), 0o700))
	f.check(os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o700))
}

// batch has a worker run each script in a worktree, as its task, and waits for their ends.
func (f *fixture) batch(scripts ...string) model.Batch {
	f.Helper()
	req := f.m.Request(scripts...)
	req.Worktree, req.Env = true, req.Env.With(daemontest.ScriptVariable, `eval "$1"`)
	batch, err := f.m.Client.Start(f.m.Context(), req)
	f.check(err)
	f.awaitRun(batch.ID, func(run model.Run) bool { return run.Status.Ended() })
	return batch
}

func (f *fixture) worker(script string) model.Run {
	f.Helper()
	return f.run(f.batch(script).Workers[0].ID)
}

func (f *fixture) run(id string) model.Run {
	f.Helper()
	detail, err := f.m.Client.Run(f.m.Context(), id)
	f.check(err)
	return detail.Run
}

func (f *fixture) awaitRun(id string, met func(model.Run) bool) {
	f.Helper()
	for event, err := range f.m.Client.Events(f.m.Context(), 0, id) {
		f.check(err)
		if event.Run != nil && event.Run.ID == id && met(*event.Run) {
			return
		}
	}
}

type option func(*model.LandRequest)

func checking(command string) option     { return func(r *model.LandRequest) { r.Check = &command } }
func into(branch string) option          { return func(r *model.LandRequest) { r.Into = branch } }
func asPullRequest(r *model.LandRequest) { r.PR = true }

// fixing has the worker answer each message with a script.
func fixing(script string) option {
	return func(r *model.LandRequest) { r.Fix, r.Env = true, r.Env.With(daemontest.ScriptVariable, script) }
}

func (f *fixture) try(ctx context.Context, ref string, options ...option) (model.LandReport, error) {
	req := model.LandRequest{Env: f.m.Env}
	for _, option := range options {
		option(&req)
	}
	return f.m.Client.Land(ctx, ref, req)
}

// land expects a status, and files that are joined by spaces.
func (f *fixture) land(ref string, status model.LandStatus, files string, options ...option) model.LandReport {
	f.Helper()
	report, err := f.try(f.m.Context(), ref, options...)
	f.check(err)
	if report.Status != status || strings.Join(report.Files, " ") != files {
		f.Fatalf("got %+v, want %s with %q", report, status, files)
	}
	return report
}

func (f *fixture) fails(ref, want string, options ...option) {
	f.Helper()
	report, err := f.try(f.m.Context(), ref, options...)
	if err == nil {
		f.Fatalf("got %+v, want an error with %q", report, want)
	}
	f.contains(model.AsError(err).Sentences(), want)
}

// untouched runs some landings, which must change neither a branch of the user's nor the checkout.
func (f *fixture) untouched(landings func()) {
	f.Helper()
	const state = `git for-each-ref refs/heads | grep -v covey/; git status --porcelain --branch --ignored; git diff --cached; find . -name .git -prune -o -type f -exec cksum {} +`
	before := f.sh(state)
	landings()
	f.prints(state, before)
}

// hasOnly checks the subjects on main, and that no worktree or branch of covey's is left.
func (f *fixture) hasOnly(subjects ...string) {
	f.Helper()
	f.prints("git log --reverse --format=%s main; git branch --list 'covey/*'; git worktree list | sed 1d", strings.Join(append([]string{"first"}, subjects...), "\n"))
}
