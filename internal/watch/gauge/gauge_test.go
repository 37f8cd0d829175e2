package gauge_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"covey/internal/harness/claude"
	"covey/internal/price"
	"covey/internal/store"
	"covey/internal/watch/gauge"
)

func TestAnIdleSessionsStatusLineIsNoNewReading(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, now := t.TempDir(), time.Now().Add(-time.Minute)
	s, err := store.Open(t.Context(), filepath.Join(dir, "db"), price.New(nil))
	check(err)
	defer s.Close()
	check(os.WriteFile(filepath.Join(dir, "idle"), nil, 0o600))
	check(os.Chtimes(filepath.Join(dir, "idle"), now, now.Add(-time.Hour)))

	var recorder gauge.Recorder
	for i, step := range []struct {
		session       string
		timeInCalls   int
		percent, want float64
	}{{"busy", 1, 70, 70}, {"idle", 1, 42, 70}, {"idle", 1, 42, 70}, {"idle", 2, 71, 71}, {"busy", 1, 70, 71}} {
		input := fmt.Appendf(nil, `{"session_id": %q, "transcript_path": %q, "cost": {"total_api_duration_ms": %d}, "context_window": {},
			"rate_limits": {"five_hour": {"used_percentage": %v, "resets_at": %d}}}`,
			step.session, filepath.Join(dir, step.session), step.timeInCalls, step.percent, now.Add(time.Hour).Unix())
		gauges, _ := claude.New().ParseGauges(input, now.Add(time.Duration(i)*time.Second))
		check(recorder.Record(t.Context(), s, claude.Name, gauges))
		tracks, err := s.QuotaTracks(t.Context())
		if check(err); len(tracks) != 1 || tracks[0].Latest.UsedPercent != step.want {
			t.Errorf("after %+v, the store has %+v", step, tracks)
		}
	}
}
