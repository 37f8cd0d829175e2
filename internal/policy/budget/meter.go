package budget

import (
	"slices"

	"covey/internal/model"
)

// Prices says what model calls cost.
type Prices interface {
	Usage(model.Call) model.Usage
	// Apportion shares a bill out among the calls that it covers, as their reported cost.
	Apportion(model.Bill, []model.Call)
}

// Meter counts each of a conversation's model calls once, however often it is reported. Its zero value is ready to use.
type Meter struct {
	calls map[string]model.Call
	// unbilled holds the ids of the calls that no bill has covered.
	unbilled []string
}

// Count takes in a report of a call. It returns all that is known of the call, and the usage that the report adds.
func (m *Meter) Count(report model.Call, prices Prices) (call model.Call, added model.Usage) {
	before, isKnown := m.calls[report.ID]
	if !isKnown {
		m.unbilled = append(m.unbilled, report.ID)
	}
	if m.calls == nil {
		m.calls = map[string]model.Call{}
	}
	call = before.Merge(report)
	m.calls[report.ID] = call
	return call, prices.Usage(call).Sub(prices.Usage(before))
}

// Bill turns a harness's own figure for its latest calls to a model into new reports of them, which are yet to be counted.
func (m *Meter) Bill(bill model.Bill, prices Prices) (reports []model.Call) {
	var others []string
	for _, id := range m.unbilled {
		if call := m.calls[id]; call.Model == bill.Model {
			reports = append(reports, call)
		} else {
			others = append(others, id)
		}
	}
	m.unbilled = others
	prices.Apportion(bill, reports)
	return slices.DeleteFunc(reports, func(call model.Call) bool { return call.ReportedCost == 0 })
}
