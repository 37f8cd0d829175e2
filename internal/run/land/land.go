// Package land brings the work in runs' worktrees onto a branch of the user's, or into a pull request.
//
// A landing does all of its work in the run's own worktree. Its one write outside is the last step,
// which moves the target to a commit whose files have passed the check. So it can be cancelled or
// killed at any moment, and a second landing takes up what is left. A repository has one at a time.
package land

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"covey/internal/model"
	"covey/internal/run/delegate"
	"covey/internal/run/plan"
	"covey/internal/run/pool"
	"covey/internal/run/worktree"
	"covey/internal/store"
)

// Service lands work. It is safe for concurrent use.
type Service struct {
	Store      *store.Store
	Pool       *pool.Pool
	Planner    plan.Planner
	Worktrees  *worktree.Manager
	Delegation *delegate.Service
	Settings   delegate.SettingsFunc
	// RepoName names the remote of a checkout as the fleet does.
	RepoName func(url, checkout string) (string, error)

	// fetchMu keeps two requests from fetching the same work.
	fetchMu sync.Mutex
}

// Recover clears the activity that a killed daemon's landings have left on their runs.
func Recover(ctx context.Context, s *store.Store) error {
	runs, err := s.WithWorktrees(ctx)
	runs = slices.DeleteFunc(runs, func(run model.Run) bool { return !run.IsLanding() })
	if err != nil || len(runs) == 0 {
		return err
	}
	return s.Write(ctx, func(tx *store.Tx) {
		for _, run := range runs {
			tx.SetActivity(run.ID, "")
		}
	})
}

// LandTree lands what a person means by a run: its own worktree, or else those of its workers that have completed.
func (s *Service) LandTree(ctx context.Context, runID string, req model.LandRequest) (model.LandReport, error) {
	done, err := s.Pool.BeginChore(ctx)
	if err != nil {
		return model.LandReport{}, err
	}
	defer done()
	chosen, err := s.choose(ctx, runID, req.Pick)
	if err == nil {
		chosen, err = s.fetchChosen(ctx, req.Env, chosen)
	}
	if err != nil {
		return model.LandReport{}, err
	}
	report, err := s.Land(ctx, chosen.runIDs(), req)
	report.Warnings = slices.Concat(chosen.warnings, report.Warnings, s.deletePushed(ctx, req.Env, chosen.runs))
	if report.Status == model.LandLanded {
		report.Unpicked = chosen.unpicked
	}
	return report, err
}

// Land lands the worktrees of runs that have ended, each on top of the last, and goes on after one that is refused.
// With an error it stops, and the report has those before. The caller has begun a chore in the pool.
func (s *Service) Land(ctx context.Context, runIDs []string, req model.LandRequest) (model.LandReport, error) {
	if err := req.Validate(); err != nil {
		return model.LandReport{}, err
	}
	if req.Message != "" && len(runIDs) > 1 {
		return model.LandReport{}, model.Invalid("one message cannot serve %d commits", len(runIDs)).WithFix("Land the workers one by one.").At("message")
	}
	var landings []model.RunLanding
	var warnings []string
	warn := func(more ...string) {
		for _, warning := range more {
			if !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
	}
	for _, id := range runIDs {
		l := &landing{service: s, req: req, env: req.Env, runID: id, warn: warn}
		if err := l.land(ctx); err != nil {
			return model.NewLandReport(landings, warnings), afterOthers(err, landings)
		}
		landings = append(landings, model.RunLanding{RunID: id, Title: l.run.Name(), Branch: l.w.Branch, Landing: l.outcome})
	}
	return model.NewLandReport(landings, warnings), nil
}

// afterOthers adds to an error how the landings before it have ended.
func afterOthers(err error, landings []model.RunLanding) error {
	if len(landings) == 0 {
		return err
	}
	var ends []string
	for _, l := range landings {
		ends = append(ends, fmt.Sprintf("%s: %s", model.ShortID(l.RunID), l.Status))
	}
	problem := *model.AsError(err)
	problem.Message += " (before that, " + strings.Join(ends, ", ") + ")"
	return &problem
}
