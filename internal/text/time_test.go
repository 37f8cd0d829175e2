package text

import (
	"testing"
	"time"
)

func TestParseTime(t *testing.T) {
	now := time.Date(2026, 3, 10, 0, 30, 0, 0, time.FixedZone("", 3600))
	for _, c := range []struct {
		arg  string
		end  bool
		want string
	}{
		{"today", false, "2026-03-09T23:00:00Z"},
		{"yesterday", true, "2026-03-09T23:00:00Z"},
		{"Yesterday", false, "2026-03-08T23:00:00Z"},
		{"tuesday", false, "2026-03-09T23:00:00Z"},
		{"Wed", false, "2026-03-03T23:00:00Z"},
		{"2026-03-01", true, "2026-03-01T23:00:00Z"},
		{"2026-03-01 14:00", true, "2026-03-01T13:00:00Z"},
		{"2026-03-01T14:00:00Z", false, "2026-03-01T14:00:00Z"},
		{"1w", false, "2026-03-02T23:30:00Z"},
		{"90m", false, "2026-03-09T22:00:00Z"},
		{"03/01/2026", false, ""},
		{"-1d", false, ""},
	} {
		got, err := ParseTime(c.arg, now, c.end)
		if (err != nil) != (c.want == "") || err == nil && got.UTC().Format(time.RFC3339) != c.want {
			t.Errorf("%q gives %v (%v), want %s", c.arg, got, err, c.want)
		}
	}
}
