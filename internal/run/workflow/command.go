package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/run/shell"
	"covey/internal/run/worktree"
	"covey/internal/text"
)

// maxVariableSize is half of what Linux lets one variable hold.
const maxVariableSize = 64 << 10

// runCommand runs the step's command as it was written. The task and the results reach it only as variables.
func (s *stepRun) runCommand(ctx context.Context) (output string, err error) {
	e := s.execution
	settings, err := e.settings(ctx)
	if err != nil {
		return "", err
	}
	var needed []section
	for _, id := range s.step.Needs {
		needed = append(needed, section{id, joinJobs(s.earlier[id].Jobs)})
	}
	command := shell.Command{
		Line: s.step.Run, Dir: e.run.Cwd, Timeout: cmp.Or(s.step.Timeout, settings.Worktree.Timeout),
		Env: e.commandEnv().With(model.TaskVariable, asVariable(e.stored.Task)).With(model.CarryVariable, asVariable(joinSteps(needed))),
	}
	var result model.CommandResult
	err = e.onCommittedFiles(ctx, func() (err error) {
		result, err = command.RunAsStep(ctx, model.ToolCommand, e.live.AddStep)
		return err
	})
	switch {
	case err != nil:
	case result.Failure != "":
		err = fmt.Errorf("its command fails (%s): %s", result.Failure, text.Line(s.step.Run, titleLength))
	case result.IsCut && slices.ContainsFunc(e.stored.Workflow.Steps, func(other model.WorkflowStep) bool { return other.ItemsFrom == s.step.ID }):
		err = fmt.Errorf("its command prints over %d KiB, so the list would lack its first items", model.MaxCommandOutput>>10)
	}
	return result.Output, err
}

// commandEnv marks a command as part of the run, so that it has no more rights with covey than a worker.
func (e *execution) commandEnv() model.Env {
	return worktree.Env(e.env).With(model.RunVariable, e.run.ID)
}

func asVariable(value string) string {
	return text.Head(strings.ReplaceAll(value, "\x00", ""), maxVariableSize)
}
