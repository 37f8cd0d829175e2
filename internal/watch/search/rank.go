package search

import (
	"cmp"
	"math"
	"slices"
	"time"

	"covey/internal/model"
)

// kindWeights put what a person said before what an agent said, and that before what it did.
var kindWeights = map[model.StepKind]float64{model.StepPrompt: 1.6, model.StepMessage: 1.3, model.StepTool: 1}

const (
	// The constants of BM25, and the length of a usual step in bytes.
	saturation, lengthWeight, usualLength = 1.2, 0.5, 400
	// A step of this age has lost half of what it can lose by age, which is half of its score.
	halfAge = 30 * 24 * time.Hour
	// repeatWeight scales a hit once for each better one from its run.
	repeatWeight = 0.6
)

type scoredHit struct {
	model.SearchHit
	score float64
}

// ranking is a list of hits that grows by tiers.
type ranking struct {
	query query
	now   time.Time
	hits  []model.SearchHit
	// perRun counts the hits of each run, and shown holds what they look like.
	perRun map[string]int
	shown  map[likeness]bool
}

// likeness is a snippet in one run, where it is a repeat, or at one time, where it is a fork's copy.
type likeness struct {
	snippet, runID string
	time           int64
}

func newRanking(q query, now time.Time) *ranking {
	return &ranking{query: q, now: now, hits: []model.SearchHit{}, perRun: map[string]int{}, shown: map[likeness]bool{}}
}

// addTier puts some steps after the hits so far, the best first, less those that look like a better one or whose run is gone.
func (r *ranking) addTier(steps []entry, runs map[string]model.Run) {
	var tier []scoredHit
	for _, step := range steps {
		if run, exists := runs[step.runID]; exists {
			tier = append(tier, r.judge(step, run))
		}
	}
	slices.SortFunc(tier, bestFirst)
	kept := tier[:0]
	for _, hit := range tier {
		inRun, atTime := likeness{snippet: hit.Snippet, runID: hit.RunID}, likeness{snippet: hit.Snippet, time: hit.Time.UnixMilli()}
		if r.shown[inRun] || r.shown[atTime] {
			continue
		}
		r.shown[inRun], r.shown[atTime] = true, true
		hit.score *= math.Pow(repeatWeight, float64(r.perRun[hit.RunID]))
		r.perRun[hit.RunID]++
		kept = append(kept, hit)
	}
	slices.SortFunc(kept, bestFirst)
	for _, hit := range kept {
		r.hits = append(r.hits, hit.SearchHit)
	}
}

func bestFirst(a, b scoredHit) int {
	return cmp.Or(cmp.Compare(b.score, a.score), b.Time.Compare(a.Time), cmp.Compare(a.RunID, b.RunID), cmp.Compare(a.StepID, b.StepID))
}

// judge scores a step by BM25, less the rarity of each term: to count that takes a pass over all that hold it.
func (r *ranking) judge(step entry, run model.Run) scoredHit {
	matches := r.query.matches(step.text)
	counts := make([]float64, len(r.query.terms))
	for _, m := range matches {
		counts[m.term]++
	}
	var relevance float64
	for _, count := range counts {
		relevance += count / (count + saturation*(1-lengthWeight+lengthWeight*float64(len(step.text))/usualLength))
	}
	freshness := 1 + 1/(1+float64(max(r.now.Sub(step.time), 0))/float64(halfAge))
	parts := snippet(step.text, matches)
	return scoredHit{
		score: relevance * freshness * kindWeights[step.kind],
		SearchHit: model.SearchHit{
			RunID: run.ID, StepID: step.stepID, Title: run.Name(), Harness: run.Harness, Project: run.Project, Time: step.time,
			Snippet: plainText(parts), SnippetParts: parts, Kind: step.kind, ParentID: run.ParentID,
		},
	}
}
