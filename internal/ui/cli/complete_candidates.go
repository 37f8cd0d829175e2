package cli

import (
	"context"
	"os"
	"strconv"
	"strings"

	"covey/internal/api/client"
	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

// maxTreesOffered is how many of the newest trees a shell offers runs from.
const maxTreesOffered = 30

// fromDaemon makes a completer of a function that needs the daemon. Without one, its calls fail and return nothing.
func (a *App) fromDaemon(list func(context.Context, *client.Client, commandLine) []candidate) completer {
	return func(ctx context.Context, line commandLine) []candidate {
		c, err := a.client()
		if err != nil {
			return nil
		}
		return list(ctx, c, line)
	}
}

// localSettings reads the settings without the daemon, and so trusts no project.
func (a *App) localSettings() *config.Settings {
	dir, _ := os.Getwd() // without one, the user's own settings hold
	settings, err := a.settingsIn(dir)
	if err != nil {
		return &config.Settings{}
	}
	return settings
}

// idCandidate offers an id as lists show it, or whole once more than that is typed.
func idCandidate(line commandLine, id, description string) candidate {
	if short := model.ShortID(id); len(line.word) <= len(short) {
		id = short
	}
	return candidate{id, description}
}

func describeRuns(line commandLine, runs []model.Run) (all []candidate) {
	for _, run := range runs {
		all = append(all, idCandidate(line, run.ID, string(run.Status)+": "+run.Name()))
	}
	return all
}

func (a *App) runCandidates(query model.RunQuery) completer {
	query.Limit = maxTreesOffered
	query.Brief = true
	return a.fromDaemon(func(ctx context.Context, c *client.Client, line commandLine) []candidate {
		runs, _ := c.Runs(ctx, query)
		return describeRuns(line, runs)
	})
}

func resumableCandidates(ctx context.Context, c *client.Client, line commandLine) []candidate {
	list, _ := c.Workflows(ctx)
	return describeRuns(line, list.Resumable)
}

func worktreeCandidates(ctx context.Context, c *client.Client, line commandLine) (all []candidate) {
	worktrees, _ := c.Worktrees(ctx)
	for _, worktree := range worktrees {
		all = append(all, idCandidate(line, worktree.RunID, worktree.Title))
	}
	return all
}

// worktreeGroupCandidates offers the runs, such as batches, whose children have worktrees.
func worktreeGroupCandidates(ctx context.Context, c *client.Client, line commandLine) (all []candidate) {
	worktrees, _ := c.Worktrees(ctx)
	counts := map[string]int{}
	for _, worktree := range worktrees {
		counts[worktree.ParentID]++
	}
	for _, worktree := range worktrees {
		if count := counts[worktree.ParentID]; count > 1 && worktree.ParentID != "" {
			all = append(all, idCandidate(line, worktree.ParentID, text.Plural(count, "worktree")+": "+worktree.Title+", …"))
			delete(counts, worktree.ParentID)
		}
	}
	return all
}

func askCandidates(ctx context.Context, c *client.Client, line commandLine) (all []candidate) {
	asks, _ := c.Asks(ctx)
	for _, ask := range asks {
		all = append(all, idCandidate(line, ask.ID, ask.Reason()))
	}
	return all
}

func answerCandidates(ctx context.Context, c *client.Client, line commandLine) []candidate {
	ask, err := c.Ask(ctx, line.args[0])
	if err != nil {
		return nil
	}
	return answersTo(ask)
}

// answersTo leaves out a dialog's numbered choices: the risky ones are to be read in "covey asks" first.
func answersTo(ask model.Ask) (all []candidate) {
	switch ask.Kind {
	case model.AskError:
		return []candidate{{word: "dismiss"}}
	case model.AskDialog:
		return nil
	case model.AskPause, model.AskGuard:
		for _, word := range view.AnswerWords(ask) {
			all = append(all, candidate{word: word})
		}
		return all
	case model.AskQuestion:
		if len(ask.Questions) > 0 {
			for i, option := range ask.Questions[0].Options {
				all = append(all, candidate{strconv.Itoa(i + 1), option.Label})
			}
		}
		return append(all, candidate{word: "deny"})
	}
	if like := ask.Like(); len(like) > 0 {
		return []candidate{{word: "allow"}, {"like", model.NameRules(like)}, {word: "deny"}}
	}
	return []candidate{{word: "allow"}, {word: "deny"}}
}

func (a *App) teamCandidates(ended bool) completer {
	return a.fromDaemon(func(ctx context.Context, c *client.Client, line commandLine) (all []candidate) {
		teams, _ := c.Teams(ctx, ended)
		for _, team := range teams {
			all = append(all, idCandidate(line, team.ID, string(team.Status)+": "+team.Name))
		}
		return all
	})
}

// memberCandidates offers the members of the team that is named, or else of all live teams.
func memberCandidates(ctx context.Context, c *client.Client, line commandLine) (all []candidate) {
	teams, _ := c.Teams(ctx, false)
	for _, team := range teams {
		if len(line.args) > 0 && team.Name != line.args[0] && !strings.HasPrefix(team.ID, line.args[0]) {
			continue
		}
		for _, member := range team.Members {
			all = append(all, candidate{member.Name, team.Name})
		}
	}
	return all
}

func (a *App) agentCandidates(context.Context, commandLine) (all []candidate) {
	for _, agent := range a.localSettings().Agents {
		all = append(all, candidate{agent.Name, agent.Description})
	}
	return all
}

func (a *App) workflowCandidates(ctx context.Context, c *client.Client, _ commandLine) (all []candidate) {
	list, err := c.Workflows(ctx)
	if err != nil {
		list.Workflows = a.localSettings().Workflows()
	}
	for _, workflow := range list.Workflows {
		all = append(all, candidate{workflow.Name, workflow.Description})
	}
	return all
}

func (a *App) harnessCandidates(context.Context, commandLine) (all []candidate) {
	for _, name := range harnessNames(a.allHarnesses("")) {
		all = append(all, candidate{word: name})
	}
	return all
}

// memberSpecCandidates completes the last part of [NAME=]AGENT[@HARNESS].
func (a *App) memberSpecCandidates(ctx context.Context, line commandLine) []candidate {
	if strings.Contains(line.word, "@") {
		return afterLast("@", line, a.harnessCandidates(ctx, line))
	}
	return afterLast("=", line, a.agentCandidates(ctx, line))
}

func statusCandidates(_ context.Context, line commandLine) (all []candidate) {
	for _, status := range model.Statuses {
		all = append(all, candidate{word: string(status)})
	}
	return afterLast(",", line, all)
}

// afterLast puts what is typed, up to its last separator, before each candidate.
func afterLast(separator string, line commandLine, all []candidate) []candidate {
	before := line.word[:strings.LastIndex(line.word, separator)+1]
	for i := range all {
		all[i].word = before + all[i].word
	}
	return all
}
