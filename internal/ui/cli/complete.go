package cli

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"covey/internal/model"
	"covey/internal/text"
)

// completionPatience is how long a shell waits for a busy daemon.
const completionPatience = 2 * time.Second

// shellWord matches what every shell takes literally. Names come from other people's files, so no others are offered.
var shellWord = regexp.MustCompile(`^[\pL\pN_@%+=:,./-]+$`)

// candidate is a word that a shell may offer, and what it stands for.
type candidate struct{ word, about string }

// typed is a command line up to the cursor.
type typed struct {
	args []string
	word string
}

// source lists candidates. It never starts the daemon, and offers nothing in place of an error.
type source func(ctx context.Context, line typed) []candidate

// addCompletions tells cobra what arguments and flags take. All else is free text.
func (a *App) addCompletions(root *cobra.Command) {
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	arguments, flags := a.argumentSources(), a.flagSources()
	walk(root, func(cmd *cobra.Command) {
		if from, ok := arguments[cmd.CommandPath()]; ok {
			cmd.ValidArgsFunction = from.complete
		}
		for name, from := range flags {
			_ = cmd.RegisterFlagCompletionFunc(name, from.complete) // fails if there is no such flag, or it has its own choices
		}
		for _, name := range []string{"file", "screen"} {
			_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)) // likewise
		}
	})
}

func (a *App) argumentSources() map[string]source {
	anyRun, liveRun := a.runCandidates(model.RunQuery{All: true}), a.runCandidates(model.RunQuery{})
	worker := a.runCandidates(model.RunQuery{All: true, Origin: model.OriginWorker})
	return map[string]source{
		"covey answer":           inTurn(a.fromDaemon(askCandidates), a.fromDaemon(answerCandidates)),
		"covey audit":            inTurn(anyRun),
		"covey cancel":           liveRun,
		"covey diff":             inTurn(a.fromDaemon(worktreeCandidates)),
		"covey export":           inTurn(anyRun),
		"covey hook":             inTurn(a.harnessCandidates),
		"covey open":             inTurn(anyRun),
		"covey send":             inTurn(worker),
		"covey setup":            inTurn(a.harnessCandidates),
		"covey show":             inTurn(anyRun),
		"covey team add":         inTurn(a.teamCandidates(false)),
		"covey team send":        inTurn(a.teamCandidates(false)),
		"covey team stop":        inTurn(a.teamCandidates(false), a.fromDaemon(memberCandidates)),
		"covey teams":            inTurn(a.teamCandidates(true)),
		"covey wait":             anyRun,
		"covey workflow resume":  inTurn(a.fromDaemon(resumableCandidates)),
		"covey workflow run":     inTurn(a.fromDaemon(a.workflowCandidates)),
		"covey worktrees remove": a.fromDaemon(worktreeCandidates),
	}
}

// flagSources holds for a flag of that name in any command.
func (a *App) flagSources() map[string]source {
	return map[string]source{
		"agent":   a.agentCandidates,
		"harness": a.harnessCandidates,
		"lead":    a.agentCandidates,
		"member":  a.seatCandidates,
		"owner":   a.fromDaemon(memberCandidates),
		"parent":  a.runCandidates(model.RunQuery{Origin: model.OriginSession}),
		"status":  statusCandidates,
		"to":      a.fromDaemon(memberCandidates),
	}
}

// walk visits a command and all below it.
func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		walk(child, visit)
	}
}

// inTurn takes each argument from its own source.
func inTurn(sources ...source) source {
	return func(ctx context.Context, line typed) []candidate {
		if len(line.args) >= len(sources) {
			return nil
		}
		return sources[len(line.args)](ctx, line)
	}
}

func (s source) complete(cmd *cobra.Command, args []string, word string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionPatience)
	defer cancel()
	for _, c := range s(ctx, typed{args, word}) {
		if strings.HasPrefix(c.word, word) && shellWord.MatchString(c.word) {
			offers = append(offers, cobra.CompletionWithDesc(c.word, text.Safe(text.Line(c.about, 70))))
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
