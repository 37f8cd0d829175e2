package codex_test

import (
	"fmt"
	"testing"

	"covey/internal/harness"
	"covey/internal/harness/codex"
	"covey/internal/harness/historytest"
)

func TestOnlyACallOrARefusalIsANewReading(t *testing.T) {
	const path = ".codex/sessions/2026/03/01/rollout-2026-03-01T12-00-00-aaaaaaaa-aaaa-4aaa-8aaa-aaaaaaaaaaaa.jsonl"
	home := historytest.NewHome(t, codex.New(), nil)
	for minute, step := range []struct {
		total   int
		percent float64
		want    string
	}{{10, 42, "42% at minute 0"}, {10, 42, "42% at minute 0"}, {20, 43.5, "43.5% at minute 2"}, {20, 100, "100% at minute 3"}} {
		home.Append(path, fmt.Appendf(nil, `{"timestamp":"2026-03-01T12:%02d:00Z","type":"event_msg","payload":{"type":"token_count",`+
			`"info":{"total_token_usage":{"input_tokens":%d}},"rate_limits":{"limit_id":"codex",`+
			`"primary":{"used_percent":%.1f,"window_minutes":300,"resets_at":1772380000},"secondary":null}}}`+"\n", minute, step.total, step.percent))
		var got string
		err := codex.New().Read(t.Context(), home.Path(path), nil, func(chunk harness.Chunk) error {
			for _, r := range chunk.Quota {
				got = fmt.Sprintf("%s%v%% at minute %d", r.Name, r.UsedPercent, r.SeenAt.Minute())
			}
			return nil
		})
		if err != nil || got != step.want {
			t.Errorf("after %+v, it reads %q (%v)", step, got, err)
		}
	}
}
