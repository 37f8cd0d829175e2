package cli

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"covey/internal/model"
	"covey/internal/text"
)

// completionTimeout is how long a shell waits for a busy daemon.
const completionTimeout = 2 * time.Second

// shellWord matches what every shell takes literally. Names come from other people's files, so no others are offered.
// It is compiled on first use, or every hook call would pay for its Unicode classes.
var shellWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_@%+=:,./-]+$`) })

// candidate is a word that a shell may offer, and what it stands for.
type candidate struct{ word, description string }

// commandLine is a command line up to the cursor.
type commandLine struct {
	args []string
	word string
}

// completer lists candidates. It never starts the daemon, and offers nothing in place of an error.
type completer func(ctx context.Context, line commandLine) []candidate

// addCompletions tells cobra what arguments and flags take. All else is free text.
func (a *App) addCompletions(root *cobra.Command) {
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	arguments := a.argumentCompleters()
	flags := a.flagCompleters()
	walk(root, func(cmd *cobra.Command) {
		if source, ok := arguments[cmd.CommandPath()]; ok {
			cmd.ValidArgsFunction = source.complete
		}
		for name, source := range flags {
			_ = cmd.RegisterFlagCompletionFunc(name, source.complete) // fails if there is no such flag, or it has its own choices
		}
		for _, name := range []string{"file", "screen"} {
			_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)) // likewise
		}
	})
}

func (a *App) argumentCompleters() map[string]completer {
	anyRun := a.runCandidates(model.RunQuery{All: true})
	liveRun := a.runCandidates(model.RunQuery{})
	worker := a.runCandidates(model.RunQuery{All: true, Origin: model.OriginWorker})
	worktrees := a.fromDaemon(worktreeCandidates).or(a.fromDaemon(worktreeGroupCandidates))
	return map[string]completer{
		"covey answer":       positional(a.fromDaemon(askCandidates), a.fromDaemon(answerCandidates)),
		"covey asks":         positional(a.fromDaemon(askCandidates)),
		"covey audit":        positional(anyRun),
		"covey cancel":       liveRun,
		"covey diff":         positional(worktrees),
		"covey exec":         positional(a.fromDaemon(worktreeCandidates)),
		"covey export":       positional(anyRun),
		"covey guard":        positional(a.runCandidates(model.RunQuery{Origin: model.OriginSession})),
		"covey hook":         positional(a.harnessCandidates),
		"covey hosts remove": positional(a.fromDaemon(hostCandidates)),
		"covey land":         positional(worktrees),
		"covey open":         positional(anyRun),
		"covey resume": positional(a.runCandidates(model.RunQuery{
			All: true, Role: []model.Role{model.RoleBatch, model.RoleWorkflow}, Status: []model.Status{model.StatusFailed, model.StatusCancelled},
		})),
		"covey send":             positional(worker.or(liveRun)),
		"covey statusline":       positional(a.harnessCandidates),
		"covey setup":            positional(a.harnessCandidates),
		"covey show":             positional(anyRun),
		"covey team add":         positional(a.teamCandidates(false)),
		"covey team send":        positional(a.teamCandidates(false)),
		"covey team stop":        positional(a.teamCandidates(false), a.fromDaemon(memberCandidates)),
		"covey teams":            positional(a.teamCandidates(true)),
		"covey wait":             anyRun,
		"covey workflow resume":  positional(a.fromDaemon(resumableCandidates)),
		"covey workflow run":     positional(a.fromDaemon(a.workflowCandidates)),
		"covey worktrees remove": worktrees,
	}
}

// flagCompleters holds for a flag of that name in any command.
func (a *App) flagCompleters() map[string]completer {
	return map[string]completer{
		"agent": a.agentCandidates,
		"harness": func(ctx context.Context, line commandLine) []candidate {
			return afterLast(",", line, a.harnessCandidates(ctx, line))
		},
		"host":   a.fromDaemon(hostFilterCandidates),
		"lead":   a.agentCandidates,
		"member": a.memberSpecCandidates,
		"owner":  a.fromDaemon(memberCandidates),
		"parent": a.runCandidates(model.RunQuery{Origin: model.OriginSession}),
		"status": statusCandidates,
		"to":     a.fromDaemon(memberCandidates),
	}
}

// walk visits a command and all below it.
func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		walk(child, visit)
	}
}

// positional takes each argument from its own completer.
func positional(completers ...completer) completer {
	return func(ctx context.Context, line commandLine) []candidate {
		if len(line.args) >= len(completers) {
			return nil
		}
		return completers[len(line.args)](ctx, line)
	}
}

func (s completer) complete(cmd *cobra.Command, args []string, word string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	for _, c := range s(ctx, commandLine{args, word}) {
		if strings.HasPrefix(c.word, word) && shellWord().MatchString(c.word) {
			offers = append(offers, cobra.CompletionWithDesc(c.word, text.Safe(text.Line(c.description, 70))))
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// or lists the candidates of two completers, each once.
func (s completer) or(other completer) completer {
	return func(ctx context.Context, line commandLine) []candidate {
		all := s(ctx, line)
		for _, c := range other(ctx, line) {
			if !slices.Contains(all, c) {
				all = append(all, c)
			}
		}
		return all
	}
}
