package team

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/text"
)

const memberBriefing = `You are woken with a task that is then yours, or with messages. Complete a task with team_complete, giving its result, or put it back with team_release.
Only team_send reaches the others. When you have nothing to do, end your turn: never wait or poll.`

const worktreeBriefing = `The others do not see your files. Commit what they need, and merge a branch of theirs to build on it; team_board names the branches.`

const leadBriefing = `Split the goal into tasks with team_add, with their dependencies; idle members take them up by themselves. Then end your turn: you are woken by a message, and when the board is done.
The team completes when you end a turn with the board done, and that last message is its result.`

// formatMessages words messages for a model. Their lines are quoted, so that none can pass for another's.
func formatMessages(messages []model.Message) string {
	var all []string
	for _, m := range messages {
		all = append(all, fmt.Sprintf("Team message from %s to %s:\n> %s", m.From, cmp.Or(m.To, "all"), strings.ReplaceAll(m.Content, "\n", "\n> ")))
	}
	return strings.Join(all, "\n\n")
}

func formatAssignment(task model.Task, board []model.Task) string {
	message := strings.TrimSpace(fmt.Sprintf("Task %s is yours: %s\n%s", task.ID, task.Subject, task.Description))
	if before := slices.DeleteFunc(slices.Clone(board), func(t model.Task) bool { return !slices.Contains(task.BlockedBy, t.ID) }); len(before) > 0 {
		message += "\n\nIt builds on:\n" + formatTasks(before)
	}
	return message
}

func formatTasks(tasks []model.Task) string {
	var lines []string
	for _, t := range tasks {
		line := fmt.Sprintf("%s. %s (%s)", t.ID, t.Subject, strings.TrimSuffix(string(t.Status)+", "+t.Owner, ", "))
		lines = append(lines, strings.TrimSuffix(line+": "+text.Head(t.Result, model.MaxTeamText/len(tasks)), ": "))
	}
	return strings.Join(lines, "\n")
}
