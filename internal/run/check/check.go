// Package check runs the command that says whether some work is right, and knows which files define that command.
package check

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/run/shell"
	"covey/internal/run/worktree"
	"covey/internal/text"
)

// Dir returns the directory in which a check runs, for work that was done in cwd.
func Dir(c model.Check, cwd string) string {
	if c.Dir == "" {
		return cwd
	}
	return filepath.Join(config.CheckoutTop(cwd), c.Dir)
}

// Run runs a check on the work in cwd, reports it as a step, and returns it as it then stands.
// With an error, it has given no verdict, and is pending.
func Run(ctx context.Context, c model.Check, cwd string, env model.Env, report func(model.Step)) (*model.Check, error) {
	command := shell.Command{Line: c.Command, Dir: Dir(c, cwd), Env: worktree.Env(env), Timeout: c.Timeout}
	result, err := command.RunAsStep(ctx, model.ToolCheck, report)
	if err != nil {
		return c.With(model.CheckPending), err
	}
	return c.After(result), nil
}

// Feedback tells a worker that a check has failed.
func Feedback(c model.Check) string {
	output := "It printed nothing."
	if c.Output != "" {
		output = "The end of its output:\n\n" + c.Output
	}
	return fmt.Sprintf("covey: the check of your work has failed (%s). Mend the cause without weakening the check, and reply. It then runs again.\n\n$ %s\n\n%s",
		c.Failure, c.Command, output)
}

// Reason says on one line why work has failed its check.
func Reason(c model.Check) string {
	const commandLength = 100
	return fmt.Sprintf("its check fails (%s): %s", c.Failure, text.Line(c.Command, commandLength))
}

// TouchedWarning says that some work changes what defines its check.
func TouchedWarning(touched []string) string {
	return "the change touches " + strings.Join(touched, ", ") + ", which defines the check: read that before you trust the result"
}
