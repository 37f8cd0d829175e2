package view

import (
	"strconv"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

// BestOf compares the workers of a best-of batch, in lines that fit a width.
func BestOf(workers []model.Run, now time.Time, width int) []string {
	var rows [][]string
	for _, run := range workers {
		var change string
		if w := run.Worktree; w != nil && w.Files > 0 {
			change = text.Plural(w.Files, "file") + " " + LineCounts(w.Insertions, w.Deletions)
		} else if run.Status.Ended() {
			change = "none"
		}
		rows = append(rows, []string{
			Bold.Paint(strconv.Itoa(run.Position)), Faint.Paint(model.ShortID(run.ID)), Plain.Line(run.Harness), Plain.Line(run.Model),
			Status(run.Status), verdict(run.Check), change, text.Cost(run.TreeUsage), Elapsed(run, now),
		})
	}
	return Table([]Column{
		{Title: "#", AlignRight: true},
		{Title: "RUN", Optional: true},
		{Title: "HARNESS"},
		{Title: "MODEL", MinWidth: 10},
		{Title: "STATUS", MinWidth: 6},
		{Title: "CHECK"},
		{Title: "CHANGE"},
		{Title: "COST", AlignRight: true},
		{Title: "TIME", AlignRight: true},
	}, rows, width)
}
