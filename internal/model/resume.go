package model

import "cmp"

// ResumeRequest goes on with a batch, a team or a workflow's run. The terms that it sets replace the run's.
type ResumeRequest struct {
	Env   Env      `json:"env" required:"false" doc:"The workers' environment, as NAME=value. It is never stored."`
	Lease Duration `json:"lease,omitempty" doc:"Only for a batch: cancel it after this time, unless its lease is renewed."`
	WorkflowTerms
}

// ValidateForWorkers refuses what a batch or a team cannot take: their workers stay what they are.
func (r ResumeRequest) ValidateForWorkers() error {
	if r.WorkflowTerms != (WorkflowTerms{Permissions: r.Permissions, OnQuota: r.OnQuota, Limits: r.Limits}) {
		return Invalid("only a workflow can be resumed with another harness, model, check or pause").
			WithFix("Leave those out. A batch or a team takes limits, permissions and a policy for the quota.")
	}
	return cmp.Or(r.Validate(), validateLease(r.Lease))
}

// CheckResumable refuses work that has not stopped short. what is a word such as "batch".
func CheckResumable(what, runID string, status Status) error {
	switch id := ShortID(runID); {
	case status == StatusCompleted:
		return Conflict("%s %s has completed", what, id).WithFix(`"covey wait %s" prints its result.`, id)
	case !status.Ended():
		return Conflict("%s %s is still %s", what, id, status).WithFix(`"covey wait %s" follows it.`, id)
	}
	return nil
}

// IsResumable reports whether the run is a batch, a workflow or the lead of a person's team, and has stopped short.
func (r Run) IsResumable() bool {
	return (r.IsGroup() || r.Role == RoleTeamLead && r.IsWorker()) && (r.Status == StatusFailed || r.Status == StatusCancelled)
}
