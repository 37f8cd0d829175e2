// Package reopen works out how to resume a session in its harness's own interactive program, and can do so in a tmux window.
package reopen

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/sys/proc"
	"covey/internal/sys/tmux"
	"covey/internal/text"
)

// resumable is a harness that keeps its sessions, and can open one again.
type resumable interface {
	harness.Observer
	harness.Historian
}

// Opener resumes sessions.
type Opener struct {
	Store     *store.Store
	Harnesses []harness.Harness
}

// Open says how to resume the session of a run that is open nowhere, and does so if the request asks for a window.
func (o Opener) Open(ctx context.Context, run model.Run, req model.ReopenRequest) (model.Reopening, error) {
	shortID := model.ShortID(run.ID)
	h, ok := harness.Find[resumable](o.Harnesses, run.Harness)
	if !ok || strings.HasPrefix(run.SessionID, "-") { // it would be taken for a flag
		return model.Reopening{}, model.Conflict("%s cannot resume the session of run %s", run.Harness, shortID).
			WithFix(`"covey show %s" has what covey kept of it.`, shortID)
	}
	place, err := o.placeOf(ctx, h, run, req.Env)
	if err != nil {
		return model.Reopening{}, err
	}
	if err := checkFolder(run); err != nil {
		return model.Reopening{}, err
	}
	r := model.Reopening{RunID: run.ID, Args: h.ResumeCommand(run.SessionID), Dir: run.Cwd, Variables: map[string]string{}}
	program, found := proc.LookPath(req.Env, r.Args[0])
	if !found {
		return model.Reopening{}, model.Invalid("%s is not installed: it is not on PATH", r.Args[0]).WithFix(`Install it with "%s".`, h.Info().Install)
	}
	if resumer, ok := h.(harness.WorkerResumer); ok && run.IsWorker() {
		r.Args = resumer.ResumeWorkerCommand(ctx, program, req.Env, run.SessionID)
	}

	// A window has the environment of the tmux server, in which any of these may differ from the caller's.
	inWindow := map[string]string{"PATH": req.Env.Get("PATH")}
	for _, name := range append([]string{"HOME"}, h.Info().FolderVariables...) {
		inWindow[name] = place.Get(name)
		if place.Get(name) != req.Env.Get(name) {
			r.Variables[name] = place.Get(name)
		}
	}
	r.Command = text.ShellLine("cd", r.Dir) + " && " + text.ShellLine(withVariables(r.Variables, r.Args)...)
	r.Args[0] = program
	if req.Window {
		window := tmux.Window{Name: run.Harness + " " + shortID, Dir: r.Dir, Args: withVariables(inWindow, r.Args), KeepFailed: true}
		r.Pane, err = tmux.Server{Socket: tmux.Socket(req.Env), Env: req.Env}.NewWindow(ctx, window)
	}
	return r, err
}

func checkFolder(run model.Run) error {
	if info, err := os.Stat(run.Cwd); err == nil && info.IsDir() && filepath.IsAbs(run.Cwd) {
		return nil
	}
	shortID := model.ShortID(run.ID)
	if !filepath.IsAbs(run.Cwd) {
		return model.Conflict("the transcript of run %s names no folder", shortID).WithFix("Resume session %s with %s itself.", run.SessionID, run.Harness)
	}
	remake := text.ShellLine("mkdir", "-p", run.Cwd)
	if w := run.Worktree; w != nil && !run.LeftNoBranch() {
		remake = text.ShellLine("git", "-C", run.Project, "worktree", "add", w.Path, w.Branch)
	}
	return model.Conflict("the folder of run %s is gone: %s", shortID, run.Cwd).WithFix("Put it back, or make it anew with: %s", remake)
}

// placeOf returns an environment in which the harness finds a run's session: the caller's if that does, or else another that covey knows.
func (o Opener) placeOf(ctx context.Context, h resumable, run model.Run, caller model.Env) (model.Env, error) {
	transcripts, err := o.Store.Transcripts(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	known, err := o.Store.ClientEnvs(ctx)
	if err != nil {
		return nil, err
	}
	for _, t := range transcripts {
		isEarlierAttempt := run.IsWorker() && t.Key != run.SessionID
		if isEarlierAttempt || !isKept(ctx, h, t) {
			continue
		}
		for _, env := range append([]model.Env{caller}, known...) {
			if slices.ContainsFunc(h.HistoryFolders(env), func(f harness.Folder) bool { return f.SourceOf(t.Source) == t.Source }) {
				return env, nil
			}
		}
	}
	return nil, model.Conflict("%s no longer has the transcript of run %s", run.Harness, model.ShortID(run.ID)).
		WithFix(`Start a new session; "covey show %s" has what covey kept of this one.`, model.ShortID(run.ID))
}

// isKept reports whether a source still has a step of a session. A database outlives the sessions that are deleted from it.
func isKept(ctx context.Context, h harness.Historian, t store.Transcript) (hasStep bool) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	_, _ = h.Texts(ctx, t.Source, t.Key, func(string) bool { // the harness could not read it either
		hasStep = true
		stop()
		return false
	})
	return hasStep
}

// withVariables returns a command line that sets some variables, and unsets the empty ones, for another.
func withVariables(variables map[string]string, args []string) []string {
	if len(variables) == 0 {
		return args
	}
	var unset, set []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if value := variables[name]; value == "" {
			unset = append(unset, "-u", name)
		} else {
			set = append(set, name+"="+value)
		}
	}
	return slices.Concat([]string{"env"}, unset, set, args)
}
