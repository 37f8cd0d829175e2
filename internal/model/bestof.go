package model

import "strings"

// MaxBestOf bounds how often one task is run for a comparison.
const MaxBestOf = 20

// Candidate is a harness and a model that a best-of run tries. Either may be left to the agent.
type Candidate struct{ Harness, Model string }

// Candidates pairs a request's lists of harnesses and models. A lone harness goes with every model.
func (r StartRequest) Candidates() []Candidate {
	harnesses, models := strings.Split(r.Harness, ","), strings.Split(r.Model, ",")
	candidates := make([]Candidate, max(len(harnesses), len(models)))
	for i := range candidates {
		candidates[i] = Candidate{strings.TrimSpace(harnesses[i%len(harnesses)]), strings.TrimSpace(models[i%len(models)])}
	}
	return candidates
}

func (r StartRequest) validateBestOf() error {
	harnesses, models := strings.Count(r.Harness, ",")+1, strings.Count(r.Model, ",")+1
	switch {
	case r.BestOf == 0 && harnesses > 1:
		return Invalid("several harnesses are for a best-of run").WithFix("Name one, or ask for the best of %d.", harnesses).WithFlag("--best-of").At("harness")
	case r.BestOf == 0:
		return nil
	case r.BestOf < 2 || r.BestOf > MaxBestOf:
		return Invalid("a best of %d is not possible", r.BestOf).WithFix("Give a number from 2 to %d.", MaxBestOf).At("best_of")
	case len(r.Tasks) > 1:
		return Invalid("a best-of run has one task, and there are %d", len(r.Tasks)).WithFix("Put the task in quotes, or start a run for each.").At("tasks")
	case harnesses > 1 && r.Model != "" && models != harnesses:
		return Invalid("a model belongs to its harness, and the two lists differ in length").
			WithFix(`Give a model for each harness, in the same order. An empty one, as in "opus,", is the harness's default.`).At("model")
	case max(harnesses, models) > r.BestOf:
		return Invalid("a best of %d cannot try %d harnesses or models", r.BestOf, max(harnesses, models)).
			WithFix("Ask for more candidates, or name fewer.").WithFlag("--best-of").At("best_of")
	}
	return nil
}

// BatchStatus gives the status of a batch whose workers these are. For a best-of batch, one that completes is enough.
func (r Run) BatchStatus(workers Tally) (status Status, reason string) {
	status, reason = workers.Status()
	if r.BestOf > 0 && status.Ended() && workers[StatusCompleted] > 0 {
		return StatusCompleted, reason
	}
	return status, reason
}
