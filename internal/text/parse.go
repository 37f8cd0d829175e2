package text

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"covey/internal/model"
)

// The web UI reads the same forms, in lib/numbers.ts.
var (
	// decimalComma is a comma that cannot group thousands.
	decimalComma = lazyRegexp(`^(\d+),(\d\d?(?:\D|$))|^(0),`)
	typedNumber  = lazyRegexp(`^([1-9]\d{0,2}(?:[,_'’\p{Zs}]\d{3})+|\d*)(\.\d+)?\p{Zs}?([km]|e[+-]?\d+)?$`)
)

// lazyRegexp keeps a pattern from slowing the start of every command.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// parseNumber returns zero for what is no number.
func parseNumber(arg string) (n float64, isDecimal bool) {
	arg = decimalComma().ReplaceAllString(strings.ToLower(strings.TrimSpace(arg)), "$1$3.$2")
	parts := typedNumber().FindStringSubmatch(arg)
	if parts == nil {
		return 0, false
	}
	whole := strings.Join(strings.FieldsFunc(parts[1], func(r rune) bool { return !unicode.IsDigit(r) }), "")
	fraction, unit := parts[2], parts[3]
	n, _ = strconv.ParseFloat(whole+fraction+strings.NewReplacer("k", "e3", "m", "e6").Replace(unit), 64) // too large is infinite
	return n, fraction != "" && unit == ""
}

// ParseCount reads 20000, 20,000, 20 000, 20k or 1.5M, but not 20.000.
func ParseCount[N int | int64](arg string) (N, error) {
	const limit = 1e15
	count, isDecimal := parseNumber(arg)
	if isDecimal || count < 1 || count > limit || count != math.Trunc(count) {
		return 0, errors.New("give a whole number above zero, such as 3, 200000 or 200k")
	}
	return N(count), nil
}

// ParseDollars reads 2.50, $2.50, 2,50 or 1,500. A point is always a decimal one, since a script may print 1.500.
func ParseDollars(arg string) (amount model.USD, err error) {
	arg = strings.TrimPrefix(strings.TrimSpace(arg), "$")
	if typed, _ := parseNumber(arg); typed > 0 {
		arg = strconv.FormatFloat(typed, 'g', -1, 64)
	}
	if amount.UnmarshalJSON([]byte(arg)) != nil || amount <= 0 {
		return 0, errors.New("give an amount of dollars above zero, such as 2.50 or 1500")
	}
	return amount, nil
}

// ParsePercent reads 90 or 90%.
func ParsePercent(arg string) (int, error) {
	percent, err := strconv.Atoi(strings.TrimSuffix(arg, "%"))
	if err != nil || percent < 1 || percent > 100 {
		return 0, errors.New("give a whole percentage from 1 to 100, such as 90")
	}
	return percent, nil
}
