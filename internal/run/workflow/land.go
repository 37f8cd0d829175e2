package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"covey/internal/model"
	"covey/internal/text"
)

// land lands the worktrees of an earlier step, each on the branch that it started from. A worktree itself records that it has landed.
func (s *stepRun) land(ctx context.Context) (result string, err error) {
	e := s.execution
	var workers []string
	for _, job := range s.earlier[s.step.Land].Jobs {
		if job.Finished {
			workers = append(workers, job.Worker)
		} else {
			e.live.Warn(fmt.Sprintf("step %s leaves out %q, whose worker has not completed", s.step.ID, text.Line(cmp.Or(job.Item, s.step.Land), titleLength)))
		}
	}
	if len(workers) == 0 {
		return "There was nothing to land.", nil
	}
	if err := e.commit(ctx); err != nil {
		return "", err
	}
	e.live.ResetCheck()
	report, err := e.service.landings.Land(ctx, workers, model.LandRequest{Fix: s.step.Fix, Env: e.env, CheckRequest: e.stored.Terms.CheckRequest})
	e.live.Warn(report.Warnings...)

	var lines, refusals []string
	for _, landing := range report.Landings {
		line := describeLanding(landing)
		if landing.Status.Refused() {
			refusals = append(refusals, line)
		}
		e.live.Note(line, landing.Status.Refused())
		lines = append(lines, strings.TrimSpace(line+"\n"+landing.Output))
	}
	if err == nil && len(refusals) > 0 {
		err = errors.New(strings.Join(refusals, "; "))
	}
	return strings.Join(lines, "\n"), err
}

func describeLanding(l model.RunLanding) string {
	name, files := fmt.Sprintf("%s (%s)", l.Title, model.ShortID(l.RunID)), text.Line(strings.Join(l.Files, ", "), 300)
	switch l.Status {
	case model.LandLanded:
		return fmt.Sprintf("%s has landed on %s as %s: %s", name, l.Into, model.ShortID(l.Commit), files)
	case model.LandNothing:
		return fmt.Sprintf("%s has nothing to land: %s", name, l.Reason)
	}
	return fmt.Sprintf("%s has not landed, as %s: %s", name, l.Reason, files)
}
