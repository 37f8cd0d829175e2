package v2

import (
	"time"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
)

// fault sorts the error that ended a turn.
func (f failure) fault() *harness.Fault {
	switch f.Type {
	case "provider.quota", "provider.free-limit", "provider.go-limit", "provider.chatgpt-limit",
		"provider.budget-limit", "provider.model-budget-limit": // their status is that of a rate limit
		var reset time.Time
		if f.RetryAfterMS > 0 {
			reset = time.Now().Add(time.Duration(f.RetryAfterMS) * time.Millisecond)
		}
		return harness.QuotaFault(f.summary(), reset)
	case "provider.content-filter":
		return harness.Faultf(harness.CauseTask, "the model did not finish its reply: %s", f.summary())
	}
	switch {
	case f.Status >= 400:
		return common.APIFault(f.Status, f.summary())
	case f.Type == "provider.transport", f.Type == "provider.timeout":
		return common.APIFault(0, f.summary())
	case f.Type == "provider.auth":
		return common.FaultWithFix(harness.CauseSetup, "OpenCode is not logged in: "+f.summary(), common.LoginFix)
	case f.Type == "provider.no-route":
		return common.FaultWithFix(harness.CauseSetup, f.summary(), "`opencode models` lists those that you can use.")
	case f.Type == "provider.invalid-request", f.Type == "provider.unsupported-operation":
		return harness.Faultf(harness.CauseTask, "the model cannot take the request: %s", f.summary())
	}
	return harness.Faultf(harness.CauseTransient, "OpenCode failed: %s", f.summary())
}
