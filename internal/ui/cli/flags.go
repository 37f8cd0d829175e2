package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/text"
)

// parsedFlag is a flag that has no default to show.
type parsedFlag[T any] struct {
	into  *T
	name  string
	parse func(string) (T, error)
}

func (p parsedFlag[T]) String() string { return "" }
func (p parsedFlag[T]) Type() string   { return p.name }

func (p parsedFlag[T]) Set(arg string) (err error) {
	*p.into, err = p.parse(arg)
	return err
}

// projectFlag is a flag that names a project. A dot, and anything with a slash, is a path; all else is the name of its folder.
func (a *App) projectFlag(into *string) pflag.Value {
	return parsedFlag[string]{into, "NAME|PATH", func(arg string) (string, error) {
		if rest, ok := strings.CutPrefix(arg+"/", "~/"); ok { // as tables show it
			arg = filepath.Join(a.Env.Get("HOME"), rest)
		}
		if arg != "." && arg != ".." && !strings.Contains(arg, "/") {
			return arg, nil
		}
		dir, err := filepath.Abs(arg)
		return config.ProjectRoot(dir), err
	}}
}

func limitFlags(flags *pflag.FlagSet, limits *model.Limits) {
	defaults := model.DefaultLimits
	flags.Var(parsedFlag[int]{&limits.MaxWorkers, "N", text.ParseCount[int]}, "max-workers",
		fmt.Sprintf("workers at once (default %d)", defaults.MaxWorkers))
	flags.Var(parsedFlag[int64]{&limits.MaxTokens, "N", text.ParseCount[int64]}, "max-tokens",
		fmt.Sprintf("tokens per worker, less cache reads (default %s)", text.Compact(defaults.MaxTokens)))
	flags.Var(parsedFlag[model.Duration]{&limits.Timeout, "D", parseTimeout}, "timeout",
		fmt.Sprintf("running time per worker (default %s)", defaults.Timeout))
	flags.Var(parsedFlag[int64]{&limits.MaxTotalTokens, "N", text.ParseCount[int64]}, "max-total-tokens",
		fmt.Sprintf("tokens for the whole tree (default %s)", text.Compact(defaults.MaxTotalTokens)))
	flags.Var(parsedFlag[model.USD]{&limits.MaxCost, "USD", text.ParseDollars}, "max-cost", "dollars for the whole tree")
}

// choiceFlag adds a flag that takes one of a few words.
func choiceFlag[S ~string](cmd *cobra.Command, into *S, name, usage string, choices ...S) {
	parse := func(arg string) (S, error) {
		if !slices.Contains(choices, S(arg)) {
			return "", fmt.Errorf("choose %s", text.Or(choices))
		}
		return S(arg), nil
	}
	cmd.Flags().Var(parsedFlag[S]{into, "WORD", parse}, name, usage+": "+text.Or(choices))
	completeWords(cmd, name, choices)
}

// completeWords has a shell offer a flag's choices.
func completeWords[S ~string](cmd *cobra.Command, name string, choices []S) {
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = string(choice)
	}
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

func permissionsFlag(cmd *cobra.Command, into *model.Policy) {
	choiceFlag(cmd, into, "permissions", "for edits and commands that no rule decides", model.Policies...)
}

func quotaFlag(cmd *cobra.Command, into *model.QuotaPolicy) {
	choiceFlag(cmd, into, "on-quota", "when a subscription is used up", model.QuotaPolicies...)
}

func parseTimeout(arg string) (d model.Duration, err error) {
	if d.UnmarshalText([]byte(arg)) != nil || d <= 0 {
		return 0, errors.New("give a time above zero with its unit, such as 90s, 10m or 1h30m")
	}
	return d, nil
}

func parseRetries(arg string) (*int, error) {
	n, err := strconv.Atoi(arg)
	if err != nil || n < 0 || n > model.MaxRetries {
		return nil, fmt.Errorf("give a number from 0 to %d", model.MaxRetries)
	}
	return &n, nil
}

// timeChoices says in a flag's help what text.ParseTime reads.
const timeChoices = "a date, a time, today, yesterday, a weekday or an age such as 7d"

// timeFlag is a flag that takes a point in time. A day stands for its start, or else for its end.
func timeFlag(into *time.Time, endOfDay bool) pflag.Value {
	return parsedFlag[time.Time]{into, "T", func(arg string) (time.Time, error) { return text.ParseTime(arg, time.Now(), endOfDay) }}
}
