package caller

import (
	"strings"
	"testing"

	"covey/internal/model"
)

func TestAResumeGetsNeitherWhatIsSpentNorWhatLostMachinesHold(t *testing.T) {
	order := model.FleetResumeOrder{
		Used:   model.Usage{Tokens: model.Tokens{Output: 100}, CostUSD: 4 * model.Dollar},
		Limits: model.Limits{MaxWorkers: 3, MaxCost: 5 * model.Dollar},
	}
	unreported := model.Usage{CostUSD: model.Dollar}
	if limits, err := limitsLeft("3fa2", order, unreported); err == nil || !strings.Contains(err.Error(), "lost machines") {
		t.Errorf("with its budget used up, the batch goes on under %+v: %v", limits, err)
	}
	order.Limits.MaxCost = 8 * model.Dollar
	if limits, err := limitsLeft("3fa2", order, unreported); err != nil || limits != (model.Limits{MaxWorkers: 3, MaxCost: 3 * model.Dollar}) {
		t.Errorf("the limits are %+v: %v", limits, err)
	}
}
