package daemon_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/internal/daemon/daemontest"
	"covey/internal/model"
)

func TestAnotherShellsSettingsLeaveTheMachinesAlone(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	m.WriteSettings(`{"max_processes": 1, "prices": {"` + daemontest.Model + `": {"input": 1, "output": 0}}}`)
	m.StartDaemon()
	spender := m.StartWorker(daemontest.TaskSpend, model.StatusCompleted)
	m.StartWorker(daemontest.TaskHang, model.StatusRunning)

	elsewhere := t.TempDir()
	must(t, os.Mkdir(filepath.Join(elsewhere, "covey"), 0o700))
	other := `{"max_processes": 9, "prices": {"` + daemontest.Model + `": {"input": 50, "output": 0}}}`
	must(t, os.WriteFile(filepath.Join(elsewhere, "covey", "covey.json"), []byte(other), 0o600))
	req := m.Request("a task")
	req.Env = req.Env.With("XDG_CONFIG_HOME", elsewhere)
	batch, err := m.Client.Start(m.Context(), req)
	must(t, err)

	if !slices.ContainsFunc(batch.Warnings, func(warning string) bool { return strings.Contains(warning, elsewhere) }) {
		t.Errorf("the warnings are %q", batch.Warnings)
	}
	if run, err := m.Client.Run(m.Context(), spender.ID); err != nil || run.Usage.CostUSD != model.Dollars(0.001) {
		t.Errorf("the earlier worker now costs %v (%v)", run.Usage.CostUSD, err)
	}
	if queued, err := m.Client.Cancel(m.Context(), batch.Workers[0].ID, ""); err != nil || queued.Attempts > 0 {
		t.Errorf("a second process was started: %+v (%v)", queued.Run, err)
	}
}
