package text

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// daysAgo reads a word for a day. A weekday is the latest such day, which may be today.
func daysAgo(word string, now time.Time) (days int, ok bool) {
	for days := range 7 {
		weekday := now.AddDate(0, 0, -days).Weekday().String()
		if strings.EqualFold(word, weekday) || strings.EqualFold(word, weekday[:3]) {
			return days, true
		}
	}
	days, ok = map[string]int{"today": 0, "yesterday": 1}[strings.ToLower(word)]
	return days, ok
}

// TimeForms lists what ParseTime reads.
const TimeForms = "a date such as 2026-03-01, a time such as 2026-03-01T14:00, today, yesterday, a weekday, or an age such as 12h, 7d or 2w"

// ParseTime reads one end of a period, for the commands, the dashboard and the API alike. A day is one of now's zone,
// and stands for its start or else for its end. An age goes back from now, so 7d is 168 hours.
func ParseTime(arg string, now time.Time, endOfDay bool) (time.Time, error) {
	if days, ok := daysAgo(arg, now); ok {
		arg = now.AddDate(0, 0, -days).Format(time.DateOnly)
	}
	if day, err := time.ParseInLocation(time.DateOnly, arg, now.Location()); err == nil {
		if endOfDay {
			day = day.AddDate(0, 0, 1)
		}
		return day, nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if t, err := time.ParseInLocation(layout, arg, now.Location()); err == nil {
			return t, nil
		}
	}
	if age, ok := parseAge(arg); ok {
		return now.Add(-age), nil
	}
	return time.Time{}, errors.New("give " + TimeForms)
}

// parseAge reads a duration, which may also be in days or weeks.
func parseAge(arg string) (time.Duration, bool) {
	const day, maxUnits = 24 * time.Hour, 10_000
	for suffix, unit := range map[string]time.Duration{"d": day, "w": 7 * day} {
		if count, ok := strings.CutSuffix(arg, suffix); ok {
			n, err := strconv.Atoi(count)
			return time.Duration(n) * unit, err == nil && n >= 0 && n <= maxUnits
		}
	}
	age, err := time.ParseDuration(arg)
	return age, err == nil && age >= 0 && arg != "0"
}
