package api_test

import (
	"testing"

	"covey/internal/daemon/daemontest"
)

func TestAStreamOpensWithTheQuotaIfAsked(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	for event, err := range m.Client.EventsWithQuota(m.Context(), 0) {
		must(t, err)
		if event.Hosts != nil {
			continue
		}
		if q := event.Quota; len(q) != 1 || q[0].Harness != daemontest.HarnessName || q[0].UsedPercent != nil {
			t.Errorf("the first event is %+v", event)
		}
		break
	}
}
