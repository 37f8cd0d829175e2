package text

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"covey/internal/model"
)

// Count writes a number in full: 1,234,567.
func Count(n int64) string { return humanize.Comma(n) }

// Compact writes a number in at most five characters: 950, 12.3k, 200k, 1.2M.
func Compact(n int64) string {
	value := float64(n)
	unit := ""
	for _, next := range []string{"k", "M", "B", "T"} {
		if value < 999.5 {
			break
		}
		value, unit = value/1000, next
	}
	decimals := 1
	if value >= 99.95 {
		decimals = 0
	}
	return strings.TrimSuffix(strconv.FormatFloat(value, 'f', decimals, 64), ".0") + unit
}

// Plural writes a count with its noun: 1 task, 2 tasks.
func Plural[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(int64(n)) + " " + noun
}

// Dollars writes an amount to the cent or, below ten cents, to a hundredth of one.
func Dollars(amount model.USD) string {
	const cent = model.Dollar / 100
	switch {
	case amount > 0 && amount < cent/200:
		return "<$0.0001"
	case amount < 10*cent && amount%cent != 0:
		return fmt.Sprintf("$%.4f", amount.Float())
	}
	cents := int64((amount + cent/2) / cent)
	return fmt.Sprintf("$%s.%02d", Count(cents/100), cents%100)
}

// Tokens writes, in at most five characters and a plus for a lower bound, the tokens that count toward a limit.
func Tokens(u model.Usage) string {
	switch {
	case u.IsUnknown():
		return "?"
	case u.PartialCalls > 0:
		return Compact(u.Counted()) + "+"
	}
	return Compact(u.Counted())
}

// TokenCount writes the same in full, with its noun: 1,234 tokens, 1,234+ tokens.
func TokenCount(u model.Usage) string {
	switch {
	case u.IsUnknown():
		return "? tokens"
	case u.PartialCalls > 0:
		return Count(u.Counted()) + "+ tokens"
	}
	return Plural(u.Counted(), "token")
}

func spentText(u model.Usage) string {
	if u.EstimatedCalls > 0 {
		return "~" + Dollars(u.Spent())
	}
	return Dollars(u.Spent())
}

// Cost writes a usage's cost with its estimate. A tilde marks an estimated part, and a plus an amount that leaves something out.
func Cost(u model.Usage) string {
	switch uncosted := u.UncostedCalls(); {
	case uncosted > 0 && u.Spent() == 0:
		return "unpriced"
	case u.IsUnknown():
		return "unknown"
	case u.IsLowerBound():
		return spentText(u) + "+"
	}
	return spentText(u)
}

// CostToTheCent is like Cost, for a column that must line up. Less than a cent is <$0.01.
func CostToTheCent(u model.Usage) string {
	const cent = model.Dollar / 100
	spent := u.Spent()
	if spent > 0 && spent < cent {
		u.CostUSD, u.EstimatedCostUSD = cent, 0
		return strings.Replace(Cost(u), "$", "<$", 1)
	}
	u.CostUSD, u.EstimatedCostUSD = (spent+cent/2)/cent*cent, 0
	return Cost(u)
}

// TotalCost is the Cost of a report's total, with a plus too if history is unread.
func TotalCost(report model.UsageReport) string {
	if len(report.Unread) > 0 && !report.Total.IsLowerBound() {
		return spentText(report.Total) + "+"
	}
	return Cost(report.Total)
}

// Duration writes a duration in its two largest units: 0.4s, 12s, 4m 02s, 3h 05m, 2d 4h.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	d = max(d, 0)
	switch {
	case d < 9950*time.Millisecond:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(d/time.Second, 10))
	case d < time.Hour:
		return fmt.Sprintf("%dm %02ds", d/time.Minute, d%time.Minute/time.Second)
	case d < day:
		return fmt.Sprintf("%dh %02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd %dh", d/day, d%day/time.Hour)
}

// Age writes a duration in its largest unit: 5s, 4m, 3h, 12d.
func Age(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	}
	largest, _, _ := strings.Cut(Duration(d), " ")
	return largest
}

// Percent writes a percentage as a whole number. It rounds down, so that only what is used up is 100%.
func Percent(percent float64) string {
	if percent > 0 && percent < 1 {
		return "<1%"
	}
	return strconv.Itoa(int(percent)) + "%"
}

// Window names a quota's window within its harness: 5h, 7d, 7d opus.
func Window(w model.QuotaWindow) string {
	const hour, day = 60, 24 * 60
	length := fmt.Sprintf("%dm", w.Minutes)
	switch {
	case w.Minutes == 0:
		return ""
	case w.Minutes%day == 0:
		length = fmt.Sprintf("%dd", w.Minutes/day)
	case w.Minutes%hour == 0:
		length = fmt.Sprintf("%dh", w.Minutes/hour)
	}
	return strings.TrimSpace(length + " " + w.Name)
}
