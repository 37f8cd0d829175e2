package monitor

import (
	"covey/internal/model"
	"covey/internal/watch/probe"
)

// workerSign is the sign of a worker, a batch or a workflow, whose status the pool keeps.
func workerSign(run model.Run) model.Sign {
	sign := model.Sign{Source: model.SourceWorker, Status: run.Status, Reason: run.Reason}
	if sign.Status == model.StatusPending {
		sign.Status = model.StatusRunning
	}
	return sign
}

// judgeEndedSessions keeps each session whose process has gone live for as long as a worker under it is.
func (r *reconciler) judgeEndedSessions() {
	for _, root := range r.children[""] {
		if root.IsWatched() && !r.isLive(root.ID) {
			r.judgeByWorkers(root)
		}
	}
}

// judgeByWorkers decides on a run by the live workers in its tree alone. It is blocked if one is, and else running.
func (r *reconciler) judgeByWorkers(run model.Run) (sign model.Sign, isLive bool) {
	if !run.IsWatched() && !run.Status.Ended() {
		sign = workerSign(run)
		if sign.Status == model.StatusIdle {
			sign.Status = model.StatusRunning
		}
		return sign, true
	}
	var workers []model.Sign
	for _, child := range r.children[run.ID] {
		if sign, isLive := r.judgeByWorkers(child); isLive {
			workers = append(workers, childSign(child, sign))
		}
	}
	if len(workers) == 0 {
		return model.Sign{}, false
	}
	sign = probe.Judge(nil, workers)
	if run.IsWatched() && !r.isLive(run.ID) {
		r.live[run.ID] = withStatus(run, sign)
	}
	return sign, true
}
