package fleet

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"covey/internal/model"
)

// clearSettings leaves none of Temporal's, and returns the path of its file of profiles.
func clearSettings(t *testing.T) string {
	for _, entry := range model.Env(os.Environ()).Only("TEMPORAL_*") {
		name, _, _ := strings.Cut(entry, "=")
		t.Setenv(name, "") // to have it restored
		os.Unsetenv(name)
	}
	file := filepath.Join(t.TempDir(), "temporal.toml")
	t.Setenv("TEMPORAL_CONFIG_FILE", file)
	return file
}

func TestAnAddressComesFromAFlagAVariableOrAProfile(t *testing.T) {
	file := clearSettings(t)
	expect := func(target Target, want string) {
		t.Helper()
		options, err := target.options()
		if got := fmt.Sprint(options.HostPort, " ", options.Namespace, " ", options.ConnectionOptions.TLS != nil, " ", err); !strings.Contains(got, want) {
			t.Errorf("%+v gives %q, want %q", target, got, want)
		}
	}
	expect(Target{}, "no Temporal server is named")
	expect(Target{Address: "https://flag.example"}, "not a host and a port")
	expect(Target{Address: "flag.example:1"}, "flag.example:1 default false <nil>")

	if err := os.WriteFile(file, []byte("[profile.default]\naddress = 'profile.example:2'\nnamespace = 'work'\napi_key = 'key'\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	expect(Target{}, "profile.example:2 work true <nil>")
	t.Setenv("TEMPORAL_ADDRESS", "variable.example:3")
	expect(Target{}, "variable.example:3 work true <nil>")
	expect(Target{Address: "flag.example:1", Namespace: "play"}, "flag.example:1 play true <nil>")
	t.Setenv("TEMPORAL_PROFILE", "missing")
	expect(Target{}, "cannot read Temporal's settings")
}

func TestTheRosterHasEachMachineAsItLastJoined(t *testing.T) {
	now := time.Now()
	got := roster(map[string]time.Time{
		`{"name": "box", "slots": 4, "repo": "b", "joined": "2026-01-02T00:00:00Z"}`:   now,
		`{"name": "box", "slots": 4, "repo": "a", "joined": "2026-01-02T00:00:00Z"}`:   now.Add(-time.Second),
		`{"name": "box", "slots": 1, "repo": "old", "joined": "2026-01-01T00:00:00Z"}`: now,
		`{"name": "gone", "slots": 1, "repo": "a", "joined": "2026-01-01T00:00:00Z"}`:  now.Add(-2 * rosterExpiry),
		`{"name": "left", "slots": 1, "repo": "a", "joined": "2026-01-01T00:00:00Z"}`:  now,
		`{"name": "left", "joined": "2026-01-02T00:00:00Z"}`:                           now,
		"1234@another-program": now,
	}, now)
	if diff := cmp.Diff([]model.FleetMachine{{Name: "box", Slots: 4, Repos: []string{"a", "b"}, SeenAt: now}}, got); diff != "" {
		t.Error(diff)
	}
}
