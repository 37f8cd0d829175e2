package cli

import (
	"fmt"

	"github.com/spf13/pflag"

	"covey/internal/model"
)

func checkFlags(flags *pflag.FlagSet, req *model.CheckRequest) {
	flags.Var(parsedFlag[*string]{&req.Check, "CMD", func(arg string) (*string, error) { return &arg, nil }}, "check",
		`a shell command that must succeed on the work (default worktree.check; "" for none)`)
	flags.Var(parsedFlag[*int]{&req.CheckRetries, "N", parseRetries}, "check-retries",
		fmt.Sprintf("how often a failed check goes back to the worker (default %d)", model.DefaultCheckRetries))
	flags.Var(parsedFlag[model.Duration]{&req.CheckTimeout, "D", parseTimeout}, "check-timeout",
		fmt.Sprintf("running time per check (default %s)", model.DefaultCommandTimeout))
}
