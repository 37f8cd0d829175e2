package api

import (
	"context"

	"covey/internal/model"
)

type resumeInput struct {
	Ref  string `path:"ref" doc:"A unique prefix of the id of a batch, a workflow's run, a team or its lead, or a team's name."`
	Body model.ResumeRequest
}

// resumeRun returns the run to follow: the batch, the workflow, or the team's lead. On the fleet it is a new batch.
func (s *Server) resumeRun(ctx context.Context, in *resumeInput) (model.RunDetail, error) {
	if err := callerOf(ctx).fillDefaults(&in.Body.Env, nil); err != nil {
		return model.RunDetail{}, err
	}
	run, leadsTeam, err := s.findResumable(ctx, in.Ref)
	switch id := model.ShortID(run.ID); {
	case err != nil:
	case run.IsOnFleet():
		return s.resumeOnFleet(ctx, run, in.Body)
	case run.IsRemote():
		err = run.CheckLocal()
	case leadsTeam:
		err = s.Teams.Resume(ctx, run.ID, in.Body)
	case run.Role == model.RoleWorkflow:
		err = s.Workflows.Resume(ctx, run, in.Body)
	case run.Role == model.RoleBatch:
		err = s.Delegate.ResumeBatch(ctx, run, in.Body)
	default:
		err = model.Invalid("run %s is a %s, not a batch, a team or a workflow", id, run.Role).
			WithFix(`"covey send %s" continues its conversation, and "covey show %s" names what it belongs to.`, id, id)
	}
	if err != nil {
		return model.RunDetail{}, err
	}
	return s.getOrCancel(ctx, run.ID)
}

// findResumable returns the run that ref names. For a team, or the batch that holds one, that is its lead.
func (s *Server) findResumable(ctx context.Context, ref string) (run model.RunDetail, leadsTeam bool, err error) {
	run, err = s.getRun(ctx, &RunRef{ref})
	leadID := ""
	switch {
	case model.IsNotFound(err):
		team, teamErr := s.Store.Team(ctx, ref)
		if teamErr != nil {
			return run, false, err
		}
		leadID = team.Lead
	case run.Role == model.RoleBatch && len(run.Children) == 1 && run.Children[0].Role == model.RoleTeamLead:
		leadID = run.Children[0].ID
	default:
		return run, run.Role == model.RoleTeamLead, err
	}
	run, err = s.Store.Run(ctx, leadID)
	return run, true, err
}
