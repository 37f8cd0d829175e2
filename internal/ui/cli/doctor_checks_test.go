package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"covey/internal/harness"
	"covey/internal/model"
)

func TestCheckRelease(t *testing.T) {
	info := harness.Info{Name: "acme", OldestRelease: "2.2.0", NewestRelease: "2.2.5", Earlier: []harness.Series{{Oldest: "1.18.33", Newest: "1.19.5"}}}
	for printed, want := range map[string]string{
		"1.18.33\n":          "",
		"acme-cli 1.19.5\n":  "",
		"1.19.10 (Acme)\n":   "1.19.10 is newer than tested, which is up to 1.19.5",
		"acme v2.2.5\n":      "",
		"acme v2.3.0\n":      "2.3.0 is newer than tested, which is up to 2.2.5",
		"acme v2.1.0\n":      "2.1.0 is older than the oldest supported, 2.2.0",
		"acme v3.0.0\n":      "3.0.0 is newer than tested, which is up to 2.2.5",
		"1.20.0-alpha.3\n":   "1.20.0-alpha.3 is newer than tested",
		"acme-cli 1.9.100\n": "1.9.100 is older than the oldest supported",
		"local\n":            "its release is unknown",
	} {
		checks := checkRelease(info, printed)
		if want == "" && len(checks) == 0 {
			continue
		}
		if want == "" || len(checks) != 1 || checks[0].Level != model.DiagnosisLacking || !strings.HasPrefix(checks[0].Finding, want) {
			t.Errorf("%q gives %+v, want %q", printed, checks, want)
		}
	}
}

func TestOnlyHistoryThatCouldBeReadFailsDoctor(t *testing.T) {
	for skipped, want := range map[model.Skipped]model.DiagnosisLevel{
		{}:                              "",
		{Loss: model.LossDamaged}:       model.DiagnosisLacking,
		{Loss: model.LossUnreadable}:    model.DiagnosisBroken,
		{Loss: model.LossUnknownLayout}: model.DiagnosisBroken,
		{Loss: model.LossUnknownLayout, Gone: true}: model.DiagnosisLacking,
	} {
		var got model.DiagnosisLevel
		for _, check := range checkHistories([]model.History{{Skipped: []model.Skipped{skipped}}}) {
			got += check.Level
		}
		if got != want {
			t.Errorf("%+v is %q, want %q", skipped, got, want)
		}
	}
}

func TestAProgramIsAskedItsVersionWithoutACollector(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "acme"), []byte("#!/bin/sh\necho 1.0.0 $OTEL_EXPORTER_OTLP_ENDPOINT $CHANNEL\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	a := App{Env: model.Env{"PATH=" + dir, "CHANNEL=stable", "OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:1"}}
	if check, version := a.checkProgram(t.Context(), "acme", "--version", ""); version != "1.0.0 stable\n" {
		t.Errorf("it printed %q (%+v)", version, check)
	}
}
