package cli

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"covey/internal/export/notify"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/tmux"
)

// locationVariables names the variables that locate settings, the harnesses' folders, the tmux server and the SSH agent.
func (a *App) locationVariables() []string {
	return slices.Concat(harness.FolderVariables(a.Harnesses("")), tmux.Variables, []string{model.SSHAgentVariable})
}

// daemonEnv is the little of this environment that a daemon gets.
func (a *App) daemonEnv() model.Env {
	return a.Env.Only(slices.Concat(a.locationVariables(), notify.DesktopVariables, []string{"PATH", "LANG", "TMPDIR"})...)
}

// callerEnv is this process's environment, with the directory that a certificate's path may be relative to.
func (a *App) callerEnv() model.Env {
	dir, _ := os.Getwd() // without one, such a path names no file
	return a.Env.With("PWD", dir)
}

// workerEnv also has this process's umask.
func (a *App) workerEnv() model.Env {
	umask := syscall.Umask(0o077) // it can only be read by setting it
	syscall.Umask(umask)
	return a.callerEnv().With(model.UmaskVariable, strconv.FormatInt(int64(umask), 8))
}

func workingDir() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", model.Invalid("the working directory is gone: %v", err).WithFix("Change to one that exists.")
	}
	if !utf8.ValidString(dir) {
		return "", model.Invalid("the name of the working directory is not UTF-8, which the harnesses need").WithFix("Rename it.")
	}
	return dir, nil
}

// zoneName names the zone that TZ gives this process, or returns "" for the machine's.
func zoneName(env model.Env) string {
	if env.Get("TZ") == "" || strings.HasPrefix(time.Local.String(), "/") || time.Local.String() == "Local" {
		return ""
	}
	return time.Local.String()
}
