package runaway

import (
	"slices"
	"time"

	"covey/internal/model"
)

// PaceWindow is the time that a pace goes by.
const PaceWindow = time.Minute

// Paces returns the pace of each live one among some runs, which are in tree order.
func Paces(runs []model.RecentRun, now time.Time) model.PaceReport {
	report := model.PaceReport{Runs: map[string]model.Pace{}}
	below := map[string]model.Pace{}
	for _, run := range slices.Backward(runs) {
		pace := below[run.ID]
		pace.TokensPerMinute += Tree{run}.Burn(now).Tokens
		if !run.Status.Ended() && pace != (model.Pace{}) {
			report.Runs[run.ID] = pace
		}
		if run.ParentID == "" {
			report.Total = report.Total.Add(report.Runs[run.ID])
		}
		if !run.IsGroup() && (run.Status == model.StatusRunning || run.Status == model.StatusBlocked) {
			pace.LiveSubagents++
		}
		below[run.ParentID] = below[run.ParentID].Add(pace)
	}
	return report
}
