package text

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"covey/internal/model"
)

// ParseCount reads 200000, 200,000, 200_000, 200k or 0.2M.
func ParseCount[N int | int64](arg string) (N, error) {
	const limit = 1e15
	parts := regexp.MustCompile(`^(\d+|\d{1,3}(?:[,_]\d{3})+)(?:(\.\d+)?([kKmM]))?$`).FindStringSubmatch(arg)
	if parts != nil {
		exponent := map[string]string{"k": "e3", "m": "e6"}[strings.ToLower(parts[3])]
		count, _ := strconv.ParseFloat(strings.NewReplacer(",", "", "_", "").Replace(parts[1])+parts[2]+exponent, 64) // too large is infinite
		if count >= 1 && count <= limit && count == math.Trunc(count) {
			return N(count), nil
		}
	}
	return 0, errors.New("give a whole number above zero, such as 3, 200000 or 200k")
}

// ParseDollars reads 2.50 or $2.50.
func ParseDollars(arg string) (amount model.USD, err error) {
	if amount.UnmarshalJSON([]byte(strings.TrimPrefix(arg, "$"))) != nil || amount <= 0 {
		return 0, errors.New("give an amount of dollars above zero, such as 2.50")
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
