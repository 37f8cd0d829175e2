package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// awaitMembers waits until the one team's members have some statuses, the lead's first.
func (s session) awaitMembers(statuses ...model.Status) model.Team {
	s.t.Helper()
	return eventually(s.t, s.m, func(teams []model.Team) bool {
		return len(teams) == 1 && slices.EqualFunc(teams[0].Members, statuses, func(m model.Member, status model.Status) bool {
			return status == "" || m.Status == status
		})
	}, "teams", "--all")[0]
}

func scriptClaudeTeam(m *rigtest.Machine, building *scripted.Gate) {
	type input = map[string]any
	spawn := func(name, prompt string) scripted.Turn {
		return scripted.Tool("Agent", input{"name": name, "description": "Work of " + name, "prompt": prompt})
	}
	send := func(to string, message any) scripted.Turn {
		return scripted.Tool("SendMessage", input{"to": to, "message": message, "summary": "news"})
	}
	update := func(id, owner, status string) scripted.Turn {
		return scripted.Tool("TaskUpdate", input{"taskId": id, "owner": owner, "status": status})
	}
	m.Model.Script("form a team",
		scripted.Tool("TaskCreate", input{"subject": "Build API", "description": "Endpoints"}),
		scripted.Tool("TaskCreate", input{"subject": "Write tests", "description": "Cover the API"}),
		spawn("alice", "you build").And(spawn("bob", "you wait")), send("alicia", "anyone there"))
	m.Model.Script("you build", update("1", "alice", "in_progress"), update("1", "alice", "completed").HeldBy(building), send("bob", "your turn"))
	m.Model.Script("your turn", update("2", "bob", "in_progress"), scripted.Shell("touch tested"), update("2", "bob", "completed"))
	m.Model.Script("dismiss alice", scripted.Tool("TaskStop", input{"task_id": "alice"}))
}

// dropTeamName keeps team_name, which Claude Code has marked for removal, from covey's hooks.
func dropTeamName(t *testing.T, m *rigtest.Machine) {
	path := filepath.Join(m.Home, ".claude/settings.json")
	settings := contentOf(t, path)
	const command = `"command": "`
	contains(t, settings, command)
	m.WriteFile(path, strings.ReplaceAll(settings, command, command+"sed s/team_name/unused/ | "))
}

func TestWatchedTeam(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		mode            string
		hooks, nameless bool
	}{
		"in-process":              {mode: "in-process", hooks: true},
		"tmux":                    {mode: "tmux"},
		"hooks that name no team": {mode: "in-process", hooks: true, nameless: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m, building := rigtest.New(t, rig.Claude), scripted.NewGate()
			m.Env = m.Env.With("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "1").With("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1")
			notified := filepath.Join(m.Home, "notified")
			m.WriteFile(m.SettingsFile(), `{"notifications": {"command": "cat >>~/notified"}}`)
			expect(t, m.Covey("ps"), 0)
			if c.hooks {
				expect(t, m.Covey("setup", "--yes", "claude"), 0)
			}
			if c.nameless {
				dropTeamName(t, m)
			}
			scriptClaudeTeam(m, building)
			s := session{m.Terminal(240, 60, "claude", "--permission-mode", "manual", "--teammate-mode", c.mode), t, m}
			s.pane.WaitFor("❯")
			s.say("form a team")
			m.WaitForModel(held("you build"))
			team := s.awaitMembers(model.StatusRunning, model.StatusRunning, model.StatusIdle)
			runs, panes := s.awaitStatus(model.StatusRunning, ""), map[string]bool{}
			for _, run := range runs {
				panes[run.Pane.ID] = true
			}
			if len(runs) != 3 || (len(panes) == 3) != (c.mode == "tmux") || team.Members[1].Task != "1" {
				t.Errorf("the runs are %+v, and the members %+v", runs, team.Members)
			}

			building.Release()
			s.awaitMembers(model.StatusBlocked, model.StatusIdle, model.StatusBlocked)
			expect(t, m.Covey("answer", s.awaitAsk("touch tested").ID, "allow"), 0)
			m.WaitForModel(func(l scripted.Ledger) bool { return len(l.For("your turn")) >= 4 })
			s.awaitMembers(model.StatusIdle, model.StatusIdle, model.StatusIdle)
			s.say("dismiss alice")
			s.awaitMembers(model.StatusIdle, model.StatusCompleted, model.StatusIdle)
			eventually(t, m, func([]model.Team) bool {
				data, _ := os.ReadFile(notified) // it may be yet to come
				return strings.Count(string(data), `"kind":"task_done"`) == 2 && strings.Contains(string(data), `"kind":"teammate_idle"`)
			}, "teams")

			// A late notice may wake the lead once more.
			eventually(t, m, func(teams []model.Team) bool {
				return scripted.Totals{Tokens: teams[0].Usage.Tokens, Calls: teams[0].Usage.Calls} == m.Model.Ledger().Totals()
			}, "teams")

			m.Kill(runs[0].PID)
			eventually(t, m, func(teams []model.Team) bool { return len(teams) == 0 }, "teams")
			if _, err := os.Stat(filepath.Join(m.Home, ".claude/teams", team.Name, "config.json")); err != nil {
				t.Error("the team's files should outlive its lead:", err)
			}
			team = s.awaitMembers("", model.StatusCompleted, "")
			var got []string
			for _, task := range team.Tasks {
				got = append(got, fmt.Sprint(task.Owner, " ", task.Status, " ", task.Subject))
			}
			for _, message := range team.Messages {
				got = append(got, fmt.Sprint(message.From, " > ", message.To, ": ", message.Content, " ", message.Delivered))
			}
			want := []string{
				"alice > bob: your turn true", "alice completed Build API", "bob completed Write tests",
				"team-lead > alice: you build true", "team-lead > alicia: anyone there false", "team-lead > bob: you wait true",
			}
			slices.Sort(got)
			if !slices.Equal(got, want) {
				t.Errorf("the team has %q, want %q", got, want)
			}
		})
	}
}
