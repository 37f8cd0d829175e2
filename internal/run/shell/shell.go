// Package shell runs the user's own commands, such as a check: with sh, under a keeper and a time limit, and with no input.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/keeper"
	"covey/internal/text"
)

// Command is a command line, and where and for how long it may run.
type Command struct {
	Line    string
	Dir     string
	Env     model.Env
	Timeout model.Duration
}

// Run runs the command, and returns once it and all its descendants are gone.
// That it fails or runs out of time is a result. The error is that of ctx, or of a keeper that did not start.
func (c Command) Run(ctx context.Context) (model.CommandResult, error) {
	process, err := keeper.Start(keeper.Command{
		// The outer shell joins the two outputs, so that the inner one's syntax errors are among them.
		Path: "/bin/sh", Args: []string{"-c", `exec /bin/sh -c "$1" 2>&1 </dev/null`, "sh", c.Line},
		Dir: c.Dir, Env: c.Env.With("PWD", c.Dir),
	})
	if err != nil {
		return model.CommandResult{}, err
	}
	defer process.Close()

	output, drained := keeper.NewTail(model.MaxCommandOutput), make(chan int64, 1)
	go func() {
		size, _ := io.Copy(output, process.Stdout) // it ends with the pipe
		drained <- size
	}()
	timeout := time.NewTimer(time.Duration(c.Timeout))
	defer timeout.Stop()

	var failure error
	select {
	case <-process.Done():
		failure = process.Wait()
	case <-timeout.C:
		failure = fmt.Errorf("no end within %s", c.Timeout)
	case <-ctx.Done():
		failure, err = errors.New("interrupted"), context.Cause(ctx)
	}
	process.StopAndDrain()
	isCut := <-drained > model.MaxCommandOutput

	// The keeper writes to standard error only why it could not start the shell.
	result := model.CommandResult{Output: strings.TrimSpace(readable(output.String()) + "\n" + process.Stderr()), IsCut: isCut}
	if failure != nil {
		result.Failure = failure.Error()
	}
	return result, err
}

// RunAsStep is like Run, and reports the command as a step of a trace: once as it starts, and once as it ends.
func (c Command) RunAsStep(ctx context.Context, tool string, report func(model.Step)) (model.CommandResult, error) {
	step := model.Step{ID: model.NewID(), Kind: model.StepTool, Tool: tool, Label: harness.Label(tool + ": " + c.Line), Time: time.Now()}
	report(step)
	result, err := c.Run(ctx)
	step.EndedAt, step.Output, step.Failed = time.Now(), result.Output, err != nil || result.Failure != ""
	if result.Failure != "" {
		step.Output = strings.TrimSpace(result.Failure + "\n" + result.Output)
	}
	report(step)
	return result, err
}

// readable drops the colours and cursor movements that a program writes for a terminal.
func readable(output string) string { return text.Safe(ansi.Strip(output)) }
