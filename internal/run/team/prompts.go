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

const worktreeBriefing = `The others see your changes only once you complete a task: team_complete commits all of them, and the team's completed work is merged into your worktree for you.
You need not commit or merge. If you are told of a conflict, edit the files that are named.`

const leadBriefing = `Split the goal into tasks with team_add, with their dependencies; idle members take them up by themselves. Then end your turn: you are woken by a message, and when the board is done.
The team completes when you end a turn with the board done, and that last message is its result.`

// maxNamedFiles bounds the files that a message names.
const maxNamedFiles = 30

func errConflicts(files []string) *model.Error {
	named := slices.Clone(files[:min(len(files), maxNamedFiles)])
	if more := len(files) - len(named); more > 0 {
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	return model.Conflict("conflicts with the team's completed work are unresolved in %s", strings.Join(named, ", ")).
		WithFix("Edit those files of your worktree so that they keep what both sides meant, with no conflict marker. No task of yours completes before that.")
}

// paragraphs joins those parts of a message that are not empty.
func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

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
	if before := dependencies(task, board); len(before) > 0 {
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
