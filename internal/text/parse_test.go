package text

import (
	"strings"
	"testing"
)

func TestParseCount(t *testing.T) {
	for arg, want := range map[string]int64{
		"3": 3, "200,000": 200_000, "200_000": 200_000, "200k": 200_000, "1.1M": 1_100_000,
		"20 000": 20_000, "20\u202f000": 20_000, "1,5m": 1_500_000, "0,500": 0, "20,00": 0, "20,0000": 0, "1,00,000": 0, "k": 0,
		"0": 0, "-1": 0, "1.5": 0, "200.000": 0, "1,5": 0, "0x10": 0, "": 0, strings.Repeat("9", 400): 0,
	} {
		if got, err := ParseCount[int64](arg); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gives %d (%v), want %d", arg, got, err, want)
		}
	}
}

func TestParseDollars(t *testing.T) {
	for arg, want := range map[string]float64{
		"2.50": 2.5, "$2.50": 2.5, "2,50": 2.5, "0,5": 0.5, "0,500": 0.5, ".5": 0.5, "1.125": 1.125, "1e-3": 0.001, "1,234.50": 1234.5, "2k": 2000,
		"1.500": 1.5, "20.000": 20, "5.": 5, "+5": 5, "1.234,50": 0, "0": 0, "-1": 0, "NaN": 0, "": 0, strings.Repeat("9", 400): 0,
	} {
		if got, err := ParseDollars(arg); got.Float() != want || (err != nil) != (want == 0) {
			t.Errorf("%q gives %v (%v), want %v", arg, got.Float(), err, want)
		}
	}
}
