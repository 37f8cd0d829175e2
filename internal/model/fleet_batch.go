package model

import "time"

// MinHeartbeatTimeout leaves a machine time for a few heartbeats.
const MinHeartbeatTimeout = Duration(2 * time.Second)

// TemporalTarget names a fleet. What it leaves out comes from Temporal's variables, and else from the fleet that was used last.
type TemporalTarget struct {
	Address   string `json:"address,omitempty" doc:"That of Temporal, as HOST:PORT."`
	Namespace string `json:"namespace,omitempty"`
}

// FleetOptions are the terms that only a batch on the fleet has.
type FleetOptions struct {
	TemporalTarget
	HeartbeatTimeout Duration `json:"heartbeat_timeout,omitempty" doc:"How long a machine may be silent before its task goes to another. 30s by default."`
}

// UseFleetRequest connects the daemon to a fleet.
type UseFleetRequest struct {
	TemporalTarget
	Env Env `json:"env" required:"false" doc:"Only its variables for Temporal and for a proxy count, with paths relative to its PWD. No key among them is stored."`
}

// FleetOrder is a batch as the daemon hands it to covey-fleet. It has no environment.
type FleetOrder struct {
	Request StartRequest `json:"request"`
	// Repo names the repository as the machines do. Dir is the working directory, from its top.
	Repo   string `json:"repo"`
	Commit string `json:"commit"`
	Dir    string `json:"dir"`
	// Branch is where the work is to land.
	Branch string `json:"branch"`
	FleetNote
}

// FleetNote is what stays on a batch's caller, since it has that machine's paths.
type FleetNote struct {
	// Checkout is the top of the one that the batch was started in.
	Checkout string   `json:"checkout"`
	Warnings []string `json:"warnings,omitempty"`
}

// FleetResumeOrder has covey-fleet queue some of a batch's tasks again, as a new batch.
type FleetResumeOrder struct {
	// Tasks are their positions.
	Tasks []int `json:"tasks"`
	// Used is what the old batch is known to have used.
	Used Usage `json:"used"`
	// Limits cover both batches. The other terms replace the old one's if they are set.
	Limits      Limits      `json:"limits"`
	Permissions Policy      `json:"permissions,omitempty"`
	OnQuota     QuotaPolicy `json:"on_quota,omitempty"`
}

// FleetReceipt says that Temporal has a batch.
type FleetReceipt struct {
	RunID string `json:"run_id"`
	// LastTaskID is on the last of the pages that bring the batch's runs.
	LastTaskID string `json:"last_task_id"`
}

// FleetBranches starts the name of every branch that the fleet pushes. No other is fetched or deleted on its word.
const FleetBranches = "covey/fleet/"

// PushedWork is work that a machine of the fleet has pushed to a branch.
type PushedWork struct {
	Repo   string `json:"repo" doc:"The repository, without credentials."`
	Commit string `json:"commit"`
}

// NeedsFetch reports whether the work is only on a remote. The worktree then has no path yet.
func (w *Worktree) NeedsFetch() bool { return w != nil && w.Pushed != nil && w.Path == "" }

// PullBranch returns the remote's branch for a pull request of the work. That of pushed work has its machine's commits already.
func (w *Worktree) PullBranch() string {
	if w.Pushed != nil {
		return w.Branch + "-pr"
	}
	return w.Branch
}

// IsOnFleet reports whether the run is a batch of the fleet, or one of its tasks.
func (r Run) IsOnFleet() bool { return r.Host == FleetHost }

// validateFleet refuses the terms that the fleet cannot keep, and the fleet's own terms for any other place.
func (r StartRequest) validateFleet() error {
	const leaveOut = "Leave that out, or run the batch on this machine."
	switch timeout := r.Fleet.HeartbeatTimeout; {
	case r.Host != FleetHost && r.Fleet != FleetOptions{}:
		return Invalid("Temporal's address, its namespace and a heartbeat timeout are for a batch on the fleet").
			WithFix("Send the batch there, or leave them out.").WithFlag("--fleet").At("fleet")
	case r.Host != FleetHost:
		return nil
	case r.Parent != "":
		return Invalid("a batch on the fleet is a tree of its own, and has no parent").WithFix(leaveOut).WithFlag("--parent").At("parent")
	case r.Kind != "":
		return Invalid("each machine of the fleet decides the kind of its workers").WithFix(leaveOut).WithFlag("--kind").At("kind")
	case r.BestOf > 0:
		return Invalid("the fleet runs no best-of batch").WithFix(leaveOut).WithFlag("--best-of").At("best_of")
	case r.Lease != 0:
		return Invalid("a batch on the fleet outlasts its caller, and has no lease").WithFix(leaveOut).At("lease")
	case timeout != 0 && timeout < MinHeartbeatTimeout:
		return Invalid("a heartbeat timeout of %s would take tasks from healthy machines", timeout).
			WithFix("Give at least %s.", MinHeartbeatTimeout).WithFlag("--heartbeat-timeout").At("fleet.heartbeat_timeout")
	}
	return nil
}
