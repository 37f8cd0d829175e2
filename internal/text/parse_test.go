package text

import (
	"strings"
	"testing"
)

func TestParseCount(t *testing.T) {
	for arg, want := range map[string]int64{
		"3": 3, "200,000": 200_000, "200_000": 200_000, "200k": 200_000, "1.1M": 1_100_000,
		"0": 0, "-1": 0, "1.5": 0, "200.000": 0, "1,5": 0, "0x10": 0, "": 0, strings.Repeat("9", 400): 0,
	} {
		if got, err := ParseCount[int64](arg); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gives %d (%v), want %d", arg, got, err, want)
		}
	}
}
