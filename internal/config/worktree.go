package config

import (
	"path/filepath"

	"covey/internal/model"
)

var runsCommand = trustRule[string]{"runs a command", func(_ *Settings, before, after string) bool { return after != before }}

func worktreeSpec() spec[model.WorktreeSettings] {
	retries := trustRule[int]{"raises a limit", func(user *Settings, _, after int) bool { return after > user.Worktree.CheckRetries }}
	return object(
		field("copy", "Ignored files that a worktree gets from the checkout, as patterns in the form of .gitignore.", orEmpty(listOf(str[string]())),
			func(w *model.WorktreeSettings) *[]string { return &w.Copy }),
		field("setup", "A shell command that makes a new worktree ready, such as npm ci.", shellCommandSpec(),
			func(w *model.WorktreeSettings) *string { return &w.Setup }),
		field("check", "A shell command that must succeed on a worker's change, such as make test.", shellCommandSpec(),
			func(w *model.WorktreeSettings) *string { return &w.Check }),
		field("check_retries", "How often in a row a failed check goes back to the worker.", integer(0, model.MaxRetries).trustedIf(retries),
			func(w *model.WorktreeSettings) *int { return &w.CheckRetries }),
		field("timeout", "Running time for the set-up, a check or a workflow's command.",
			duration().trustedIf(raisesLimit(func(u *Settings) model.Duration { return u.Worktree.Timeout })),
			func(w *model.WorktreeSettings) *model.Duration { return &w.Timeout }),
	).afterDecode(func(v value, w *model.WorktreeSettings) (err error) {
		if user := v.src.layer.user; user != nil && (w.Setup != user.Worktree.Setup || w.Check != user.Worktree.Check) {
			folder := filepath.Dir(filepath.Dir(v.src.Path))
			w.Dir, err = filepath.Rel(CheckoutTop(folder), folder)
		}
		return err
	})
}

// shellCommandSpec is a shell command, which a project may give only with the user's trust.
func shellCommandSpec() spec[string] { return commandLineSpec().trustedIf(runsCommand) }

func commandLineSpec() spec[string] {
	return str[string]().afterDecode(func(v value, command *string) error {
		if len(*command) > model.MaxCommandSize {
			return v.invalid("%s has %d bytes, and the limit is %d", v.key, len(*command), model.MaxCommandSize).
				WithFix("Put it in a script, and name the script instead.")
		}
		return nil
	})
}
