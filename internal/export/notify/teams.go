package notify

import (
	"context"

	"covey/internal/config"
	"covey/internal/model"
)

// taskDone is about a team's board, and not about a run's status.
var taskDone = &kind{
	name: "task_done", plural: "done", enabled: func(n config.Notifications) bool { return n.TaskDone },
	matches: func(model.Status, model.Run) bool { return false },
}

func hasGoneIdle(from model.Status, run model.Run) bool {
	return run.Role == model.RoleTeamWorker && run.Status == model.StatusIdle && (from == model.StatusRunning || from == model.StatusBlocked)
}

// tasksDone returns the pending teams' tasks that were completed since the horizon, and not yet notified.
func (n *Notifier) tasksDone(ctx context.Context) (changes []Change) {
	for _, id := range n.pendingTeams {
		team, err := n.store.Team(ctx, id) // a lead on its own is no team
		if err != nil || team.Status.Ended() && (team.EndedAt == nil || team.EndedAt.Before(n.started)) {
			continue
		}
		for _, task := range team.Tasks {
			key := [2]string{id, task.ID}
			_, isNotified := n.notifiedTasks[key]
			if task.Status != model.TaskCompleted || task.UpdatedAt.Before(n.horizon) || isNotified {
				continue
			}
			n.notifiedTasks[key] = task.UpdatedAt
			change := Change{
				Kind: taskDone.name, RunID: team.Lead, Name: safeLine(task.Subject, 60), Harness: team.Members[0].Harness,
				Project: team.Project, Host: team.Host, Detail: safeLine("team "+team.Name, 200),
			}
			if task.Owner != "" {
				change.Detail = safeLine(task.Owner+" in team "+team.Name, 200)
			}
			changes = append(changes, change)
		}
	}
	return changes
}
