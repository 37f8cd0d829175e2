package scripted

import (
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// QuotaMessage is what the API says of a quota that is used up.
const QuotaMessage = "The usage limit has been reached"

// The starts of the headers that tell of a quota.
const anthropicLimit, codexLimit = "Anthropic-Ratelimit-Unified-", "X-Codex-Primary-"

// Exhausted answers every request as a subscription does that is used up until reset.
// Claude Code tells that from a passing 429 only with the login of rig.Subscription.
func Exhausted(reset time.Time) Turn {
	turn := Fail(http.StatusTooManyRequests, QuotaMessage)
	turn.failure.reset = reset
	return turn
}

// ExhaustQuota has the server answer as Exhausted does until reset, once the ledger meets a condition.
// The reset is a while after the first request that it refuses.
func (s *Server) ExhaustQuota(met func(Ledger) bool, while time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quota = quota{isUsedUp: met, while: while}
}

// Subscription is how much is used of a plan's two windows, in percent, and when they reset.
type Subscription struct {
	FiveHours, SevenDays           float64
	FiveHoursReset, SevenDaysReset time.Time
}

// ReportQuota has every reply from now on say how a subscription stands. Claude Code heeds that only with the login of rig.Subscription.
func (s *Server) ReportQuota(sub Subscription) {
	headers := http.Header{}
	add := func(anthropic, codex string, minutes int, percent float64, reset time.Time) {
		seconds := strconv.FormatInt(reset.Unix(), 10)
		headers.Set(anthropicLimit+anthropic+"-Status", "allowed")
		headers.Set(anthropicLimit+anthropic+"-Utilization", fmt.Sprint(percent/100))
		headers.Set(anthropicLimit+anthropic+"-Reset", seconds)
		headers.Set(codex+"Used-Percent", fmt.Sprint(percent))
		headers.Set(codex+"Window-Minutes", strconv.Itoa(minutes))
		headers.Set(codex+"Reset-At", seconds)
	}
	add("5h", codexLimit, 5*60, sub.FiveHours, sub.FiveHoursReset)
	add("7d", "X-Codex-Secondary-", 7*24*60, sub.SevenDays, sub.SevenDaysReset)
	headers.Set(anthropicLimit+"Status", "allowed")
	headers.Set(anthropicLimit+"Representative-Claim", "five_hour")
	headers.Set(anthropicLimit+"Reset", headers.Get(anthropicLimit+"5h-Reset"))
	s.quotaHeaders.Store(&headers)
}

type quota struct {
	isUsedUp func(Ledger) bool
	while    time.Duration
	reset    time.Time
}

// refuses reports whether the request that follows a ledger is refused.
func (q *quota) refuses(ledger Ledger) bool {
	if q.reset.IsZero() && q.isUsedUp != nil && q.isUsedUp(ledger) {
		q.reset = time.Now().Add(q.while).Truncate(time.Second)
	}
	return time.Now().Before(q.reset)
}

// writeExhausted sends what each harness reads: Anthropic's headers, Codex's, and Retry-After for OpenCode.
func writeExhausted(w http.ResponseWriter, p protocol, e *apiError) {
	reset := strconv.FormatInt(e.reset.Unix(), 10)
	for name, value := range map[string]string{
		anthropicLimit + "Status":               "rejected",
		anthropicLimit + "Reset":                reset,
		anthropicLimit + "Representative-Claim": "five_hour",
		anthropicLimit + "5h-Status":            "rejected",
		anthropicLimit + "5h-Reset":             reset,
		anthropicLimit + "5h-Utilization":       "1",
		codexLimit + "Used-Percent":             "100",
		codexLimit + "Window-Minutes":           "300",
		codexLimit + "Reset-At":                 reset,
		"Retry-After":                           strconv.Itoa(int(time.Until(e.reset).Seconds()) + 1),
	} {
		w.Header().Set(name, value)
	}
	body := p.errorBody(e)
	switch p.(type) {
	case gemini:
		wait := time.Until(e.reset).Round(time.Second)
		body = p.errorBody(&apiError{status: e.status, message: fmt.Sprintf("You have exhausted your capacity on this model. Your quota will reset after %s.", wait)})
	case responses:
		body = object{"error": object{"type": "usage_limit_reached", "message": e.message, "plan_type": "plus", "resets_at": e.reset.Unix()}}
	}
	writeJSON(w, e.status, body)
}
