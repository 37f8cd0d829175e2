package rig

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"covey/internal/sys/proc"
)

// codexConfig names no model and no mode, so that Codex takes its defaults.
const codexConfig = `model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false
projects.%q.trust_level = "trusted"
# A sandbox makes .git and other folders where it may write, and can leave them behind.
sandbox_workspace_write.exclude_slash_tmp = true

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`

func codexProgram() string {
	cpu := strings.NewReplacer("amd64", "x86_64", "arm64", "aarch64").Replace(runtime.GOARCH)
	system := map[string]string{"linux": "unknown-linux-musl", "darwin": "apple-darwin"}[runtime.GOOS]
	return "@openai/codex-*/vendor/" + cpu + "-" + system + "/bin/codex"
}

func (m *Machine) codexPath(elem ...string) string {
	return filepath.Join(m.Home, ".codex", filepath.Join(elem...))
}

func (m *Machine) installCodex() error {
	if err := m.linkPinned(string(Codex), codexProgram()); err != nil {
		return err
	}
	program, err := os.Readlink(filepath.Join(m.bin(), string(Codex)))
	if err != nil {
		return err
	}
	// A package that looks installed keeps the first TUI from copying 400 MB for its daemon.
	packages := m.codexPath("packages", "app-server-daemon")
	return errors.Join(
		os.MkdirAll(packages, 0o700),
		os.Symlink(filepath.Dir(filepath.Dir(program)), filepath.Join(packages, "current")),
		m.writeJSON(m.codexPath("app-server-daemon", "settings.json"), object{"updater": object{"autoUpdateEnabled": false}}),
		m.WriteFile(m.codexPath("config.toml"), fmt.Sprintf(codexConfig, m.Project, m.Model.URL)),
	)
}

// CodexDaemon returns the pid of the daemon that the machine's Codex TUIs share, if it runs.
func (m *Machine) CodexDaemon() (pid int, ok bool) {
	path := m.codexPath("app-server-daemon", "daemon.pid")
	data, readErr := os.ReadFile(path)
	file, statErr := os.Stat(path)
	var record struct{ PID int }
	if errors.Join(readErr, statErr, json.Unmarshal(data, &record)) != nil || record.PID <= 1 {
		return 0, false
	}
	// A process that is younger than the file has only inherited the pid. Start times are coarse.
	process, alive := proc.Lookup(record.PID)
	return record.PID, alive && process.Started.Before(file.ModTime().Add(2*time.Second))
}

// stopCodexDaemon kills the daemon, which outlives its TUIs, and removes its socket, which is outside HOME.
func (m *Machine) stopCodexDaemon() {
	if pid, ok := m.CodexDaemon(); ok {
		killTree(pid)
	}
	if socket, err := os.Readlink(m.codexPath("app-server-control", "app-server-control.sock")); err == nil {
		_ = os.Remove(socket)
		_ = os.Remove(socket + ".lock")
	}
}
