package model

import (
	"time"
)

// QuotaPolicy says what becomes of work whose subscription is used up, and that has no fallback.
type QuotaPolicy string

// The quota policies. The zero value fails.
const (
	QuotaFail QuotaPolicy = "fail" // the worker fails, and those that are queued are cancelled
	QuotaWait QuotaPolicy = "wait" // they all go on at the reset
)

// QuotaPolicies lists every quota policy.
var QuotaPolicies = []QuotaPolicy{QuotaFail, QuotaWait}

// Validate refuses a word that is no policy.
func (q QuotaPolicy) Validate() error {
	if q != "" && q != QuotaFail && q != QuotaWait {
		return Invalid("%q is not a policy for a quota", q).WithFix("Choose fail or wait.").At("on_quota")
	}
	return nil
}

// ReasonQuotaUntil comes before the time in the reason of a watched session's failed turn that will go on by itself.
const ReasonQuotaUntil = "its quota is used up until "

// ResetTime words when a quota resets, for a reason that may be read days later and in another zone.
func ResetTime(reset time.Time) string { return reset.Local().Format("Jan 2 15:04 MST") }
