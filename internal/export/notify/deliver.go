package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/sys/proc"
)

// commandTimeout bounds one delivery.
const commandTimeout = 10 * time.Second

// DesktopVariables lead to the user's desktop. They hold no secrets.
var DesktopVariables = []string{"DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY"}

const commandFix = `name a "command" under "notifications" in covey.json`

// deliver runs the user's command, or else the desktop's.
func deliver(ctx context.Context, env model.Env, command []string, n Notification) error {
	argv, err := commandLine(env, command, n)
	if errors.Is(err, errNoDesktop) {
		return nil // as on any server; "covey doctor" says so
	} else if err != nil {
		return err
	}
	input, err := json.Marshal(n)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = env.With("COVEY_TITLE", n.Title).With("COVEY_BODY", n.Body).
		With("COVEY_KIND", n.Changes[0].Kind).With("COVEY_RUN_ID", n.Changes[0].RunID).With("COVEY_RUN_HOST", n.Changes[0].Host)
	cmd.Stdin = bytes.NewReader(append(input, '\n'))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("run %s: %w", argv[0], errors.Join(err, ctx.Err()))
	}
	return nil
}

var errNoDesktop = errors.New("there is no desktop session")

// commandLine returns what delivers a notification, with the program's absolute path.
func commandLine(env model.Env, command []string, n Notification) ([]string, error) {
	if len(command) > 0 {
		path, found := findProgram(env, command[0])
		if !found {
			return nil, model.Invalid("the command %q is not a program", command[0]).
				WithFix(`Start "notifications.command" with a name on PATH or an absolute path.`)
		}
		return append([]string{path}, command[1:]...), nil
	}
	if runtime.GOOS != "darwin" && len(env.Only(DesktopVariables...)) == 0 {
		return nil, errNoDesktop
	}
	for _, argv := range desktopCommands(runtime.GOOS, n) {
		if path, found := proc.LookPath(env, argv[0]); found {
			return append([]string{path}, argv[1:]...), nil
		}
	}
	return nil, model.Invalid("no program on PATH shows notifications").WithFix("Install notify-send (libnotify), or %s.", commandFix)
}

func findProgram(env model.Env, name string) (path string, found bool) {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		name = filepath.Join(env.Get("HOME"), rest)
	}
	if !filepath.IsAbs(name) {
		return proc.LookPath(env, name)
	}
	_, err := exec.LookPath(name)
	return name, err == nil
}

// desktopCommands returns the ways to show a notification on a system, the best first.
func desktopCommands(system string, n Notification) [][]string {
	if system == "darwin" {
		// The text is an argument of the script, and no part of it.
		return [][]string{{
			"osascript", "-e", "on run argv", "-e", "display notification (item 3 of argv) with title (item 1 of argv) subtitle (item 2 of argv)",
			"-e", "end run", "covey", n.Title, n.Body,
		}}
	}
	// A body is markup, and a title is not. Both programs read backslash escapes.
	body := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(n.Body)
	quote := func(s string) string {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(s) + `"`
	}
	const service = "org.freedesktop.Notifications"
	return [][]string{
		{"notify-send", "--app-name=covey", "--", n.Title, strings.ReplaceAll(body, `\`, `\\`)},
		{
			"gdbus", "call", "--session", "--dest", service, "--object-path", "/org/freedesktop/Notifications", "--method", service + ".Notify",
			quote("covey"), "uint32 0", quote(""), quote(n.Title), quote(body), "@as []", "@a{sv} {}", "int32 -1",
		},
	}
}

// Check says how notifications would be delivered in an environment.
func Check(env model.Env, settings config.Notifications) model.Diagnosis {
	check := model.Diagnosis{Subject: "notifier", Level: model.DiagnosisFine, Finding: "switched off"}
	var enabled []string
	for _, k := range kinds {
		if k.enabled(settings) {
			enabled = append(enabled, k.name)
		}
	}
	if len(enabled) == 0 {
		return check
	}
	argv, err := commandLine(env, settings.Command, Notification{})
	if err == nil {
		check.Finding = strings.Join(enabled, ", ") + " by " + argv[0]
		return check
	}
	problem := model.AsError(err)
	check.Level = model.DiagnosisLacking
	check.Finding = problem.Message
	check.Fix = problem.Fix
	if errors.Is(err, errNoDesktop) {
		check.Fix = "To be notified here, " + commandFix + "."
	}
	return check
}
