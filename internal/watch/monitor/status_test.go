package monitor

import (
	"testing"

	"covey/internal/model"
)

func TestALateHookDoesNotPromiseACancelledWait(t *testing.T) {
	turn := model.Turn{State: model.TurnFailed, Reason: "Automatic continue cancelled"}
	for hooked, want := range map[string]string{model.ReasonQuotaUntil + "9am": turn.Reason, "overloaded": "overloaded"} {
		failure := model.Sign{Source: model.SourceHook, Status: model.StatusFailed, Reason: hooked}
		if got := withoutQuotaWait(failure, turn).Reason; got != want || awaitsQuota(failure, turn) {
			t.Errorf("after a hook that says %q the reason is %q, want %q and no wait", hooked, got, want)
		}
	}
}
