package view

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

// BestOf compares the workers of a best-of batch, in lines that fit a width.
func BestOf(workers []model.Run, now time.Time, width int) []string {
	var rows [][]string
	var notes []string
	for _, run := range workers {
		check := verdict(run.Check)
		if run.Check != nil && len(run.Check.Touched) > 0 {
			check = Alert.Paint("! ") + check
			notes = append(notes, Yellow.Wrap(fmt.Sprintf("! #%d changes what defines the check: %s", run.Position, strings.Join(run.Check.Touched, ", ")), width)...)
		}
		var change string
		if w := run.Worktree; w != nil && w.Files > 0 {
			change = text.Plural(w.Files, "file") + " " + LineCounts(w.Insertions, w.Deletions)
		} else if run.Status.Ended() {
			change = "none"
		}
		rows = append(rows, []string{
			Bold.Paint(strconv.Itoa(run.Position)), Faint.Paint(model.ShortID(run.ID)), Plain.Line(run.Harness), Plain.Line(run.Model),
			Status(run.Status), check, change, text.Cost(run.TreeUsage), Elapsed(run, now),
		})
	}
	table := Table([]Column{
		{Title: "#", AlignRight: true},
		{Title: "RUN", Optional: true},
		{Title: "HARNESS"},
		{Title: "MODEL", MinWidth: 10},
		{Title: "STATUS", MinWidth: 6},
		{Title: "CHECK", MinWidth: 8},
		{Title: "CHANGE"},
		{Title: "COST", AlignRight: true},
		{Title: "TIME", AlignRight: true},
	}, rows, width)
	return append(table, notes...)
}
