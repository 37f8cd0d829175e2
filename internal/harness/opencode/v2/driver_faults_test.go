package v2

import (
	"strings"
	"testing"

	"covey/internal/harness"
)

func TestCauseOfAFailure(t *testing.T) {
	for f, want := range map[failure]harness.Cause{
		{Type: "provider.rate-limit", Status: 429}: harness.CauseTransient,
		{Type: "provider.quota", Status: 429}:      harness.CauseQuota,
		{Type: "provider.internal", Status: 200}:   harness.CauseTransient, // inside a stream
		{Type: "provider.transport"}:               harness.CauseTransient,
		{Type: "provider.auth"}:                    harness.CauseSetup,
		{Type: "provider.no-route"}:                harness.CauseSetup,
		{Type: "provider.invalid-request"}:         harness.CauseTask,
		{Type: "provider.content-filter"}:          harness.CauseTask,
		{Type: "novel"}:                            harness.CauseTransient,
	} {
		if got := f.fault(); got.Cause != want || !strings.Contains(got.Reason, f.Type) {
			t.Errorf("%+v is %+v, want the cause %s", f, got, want)
		}
	}
}
