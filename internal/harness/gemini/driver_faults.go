package gemini

import (
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/acp"
)

const loginFix = "Run `gemini` and sign in, or set GEMINI_API_KEY."

var (
	// usedUp tells a quota from a passing rate limit, which has the same status.
	usedUp = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)exhausted your (daily quota|capacity)|exceeded your current quota|spending cap|quota will reset`)
	})
	// noSuchModel matches the API's 404, which Gemini CLI passes on as a 500.
	noSuchModel = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^models/\S+ is not found|Requested entity was not found`)
	})
	resetsAfter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`reset after ((?:[\d.]+[hms])+)`) })
)

// explain words a refusal, whose code is the HTTP status if a model call has failed.
func explain(_ harness.Spec, r acp.Refusal) *harness.Fault {
	switch {
	case r.Code == acp.CodeLogin:
		return harness.Faultf(harness.CauseSetup, "Gemini CLI is not logged in (%s). %s", r.Message, loginFix)
	case r.Code == http.StatusUnauthorized, strings.Contains(r.Message, "API key not valid"):
		return harness.Faultf(harness.CauseSetup, "%s. %s", r.Message, loginFix)
	case r.Code == http.StatusNotFound, noSuchModel().MatchString(r.Message):
		return harness.Faultf(harness.CauseSetup, "%s. Choose another model, such as flash.", r.Message)
	case usedUp().MatchString(r.Message) && !strings.Contains(r.Message, "Please retry in"):
		return harness.QuotaFault(r.Message, resetIn(r.Message))
	}
	return nil
}

// resetIn returns when a quota is renewed, or zero if the message does not say.
func resetIn(message string) time.Time {
	match := resetsAfter().FindStringSubmatch(message)
	if match == nil {
		return time.Time{}
	}
	wait, err := time.ParseDuration(match[1])
	if err != nil {
		return time.Time{}
	}
	return time.Now().Add(wait)
}
