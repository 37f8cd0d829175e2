package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

var taskIcons = map[model.TaskStatus]string{
	model.TaskCompleted: Green.Paint("✓"), model.TaskInProgress: Cyan.Paint("●"), model.TaskPending: Faint.Paint("○"),
}

// BoardSummary sums up a board: 4 tasks  2✓ 1● 1○.
func BoardSummary(board []model.Task) string {
	if len(board) == 0 {
		return Faint.Paint("no tasks")
	}
	count := map[model.TaskStatus]int{}
	for _, task := range board {
		count[task.Status]++
	}
	parts := []string{text.Plural(len(board), "task") + " "}
	for _, status := range []model.TaskStatus{model.TaskCompleted, model.TaskInProgress, model.TaskPending} {
		parts = append(parts, fmt.Sprintf("%d%s", count[status], taskIcons[status]))
	}
	return strings.Join(parts, " ")
}

// Board lists tasks with their owners and what they still wait for.
func Board(board []model.Task, width int) []string {
	rows := make([][]string, len(board))
	for i, task := range board {
		waits := ""
		if blockers := model.Blockers(task, board); len(blockers) > 0 && task.Status != model.TaskCompleted {
			waits = Yellow.Line("waits for " + strings.Join(blockers, ", "))
		} else if task.Interrupted {
			waits = Yellow.Paint("interrupted")
		}
		rows[i] = []string{cmp.Or(taskIcons[task.Status], "?") + " " + Faint.Line(task.ID), Plain.Line(task.Subject), Bold.Line(task.Owner), waits}
	}
	return Table([]Column{{}, {MinWidth: 16}, {MinWidth: 8}, {MinWidth: 12}}, rows, width)
}

// Message shows a message under a line that says who sent it to whom.
func Message(m model.Message, width int) []string {
	head := Faint.Paint(m.Time.Local().Format(time.TimeOnly)) + " " + Bold.Line(m.From) + " → " + Plain.Line(cmp.Or(m.To, "all"))
	if m.Misaddressed {
		head += Red.Paint(" (no such member)")
	} else if !m.Delivered {
		head += Faint.Paint(" (not delivered)")
	}
	lines := []string{Cut(head, width)}
	for _, line := range Wrap(m.Content, max(width-2, 0)) {
		lines = append(lines, "  "+line)
	}
	return lines
}
