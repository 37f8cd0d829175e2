package api

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/model"
	"covey/internal/text"
)

// The texts of a long trace are read a page at a time. Each page takes a pass over the transcripts, so there are few.
const (
	minTextPage  = 2000
	maxTextPages = 8
)

func (s *Server) stepRoutes(api huma.API) {
	steps := api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[[]model.Step](), true, "")
	huma.Register(api, huma.Operation{
		Method: http.MethodGet, Path: prefix + "/runs/{ref}/steps", OperationID: "listSteps", Summary: "Get a run's trace",
		Responses: map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{"application/json": {Schema: steps}}}},
	}, s.listSteps)
	route(api, http.MethodGet, "/runs/{ref}/trace", "getTracePage", "Get a page of a run's trace, with its counts", s.getTracePage)
	route(api, http.MethodGet, "/runs/{ref}/text", "getStepText", "Get a step's whole text; empty if neither the harness nor the search index has it", s.getStepText)
	route(api, http.MethodGet, "/runs/{ref}/find", "findSteps", "List the ids of the steps whose whole text holds a text", s.findSteps)
}

type stepsInput struct {
	RunRef
	Full   bool `query:"full" doc:"Add each step's whole text."`
	Last   int  `query:"last" minimum:"0" doc:"Only so many of the latest steps."`
	Offset int  `query:"offset" minimum:"0" doc:"The number of steps to skip."`
	Limit  int  `query:"limit" minimum:"0" doc:"The most steps to return; 0 returns all."`
}

func (in *stepsInput) choose(steps []model.Step) []model.Step {
	if in.Last > 0 {
		steps = steps[max(len(steps)-in.Last, 0):]
	}
	return firstOf(steps[min(in.Offset, len(steps)):], in.Limit)
}

func (s *Server) listSteps(ctx context.Context, in *stepsInput) (*huma.StreamResponse, error) {
	id, err := s.Store.FindRun(ctx, in.Ref)
	if err != nil {
		return nil, newError(err)
	}
	steps, err := s.Store.Steps(ctx, id)
	if err != nil {
		return nil, newError(err)
	}
	trace := pagedTrace{steps: in.choose(steps)}
	if in.Full {
		trace.readTexts = s.textsOf(ctx, id)
	}
	if err := trace.turnPage(0); err != nil { // while an error can still be told
		return nil, newError(err)
	}
	return &huma.StreamResponse{Body: func(response huma.Context) {
		response.SetHeader("Content-Type", "application/json")
		_ = trace.writeJSON(response.BodyWriter()) // the reader finds the list cut short
	}}, nil
}

// textReader reads the whole texts of the wanted steps of one run.
type textReader func(want func(stepID string) bool) (map[string]model.StepText, error)

func (s *Server) textsOf(ctx context.Context, runID string) textReader {
	return func(want func(string) bool) (map[string]model.StepText, error) {
		return s.Index.Texts(ctx, runID, want)
	}
}

// pagedTrace is a trace that holds the texts of only some of its steps.
type pagedTrace struct {
	steps []model.Step
	// readTexts is nil if no texts are wanted.
	readTexts textReader
	// texts are those of the page that ends before the step pageEnd.
	texts   map[string]model.StepText
	pageEnd int
}

// turnPage reads the texts of the page that starts at a step, unless that step is on the present page.
func (t *pagedTrace) turnPage(start int) (err error) {
	if t.readTexts == nil || start < t.pageEnd {
		return nil
	}
	t.pageEnd = min(start+max(minTextPage, len(t.steps)/maxTextPages+1), len(t.steps))
	isOnPage := map[string]bool{}
	for _, step := range t.steps[start:t.pageEnd] {
		isOnPage[step.ID] = true
	}
	clear(t.texts)
	t.texts, err = t.readTexts(func(stepID string) bool { return isOnPage[stepID] })
	return err
}

// writeJSON writes the steps as a list, one at a time.
func (t *pagedTrace) writeJSON(w io.Writer) error {
	out := bufio.NewWriter(w) // it keeps its first error, for Encode or Flush to return
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = out.WriteByte('[')
	for i, step := range t.steps {
		if err := t.turnPage(i); err != nil {
			return err
		}
		if i > 0 {
			_ = out.WriteByte(',')
		}
		step.Text = t.texts[step.ID]
		if err := encoder.Encode(step); err != nil {
			return err
		}
	}
	_, _ = out.WriteString("]\n")
	return out.Flush()
}

// find returns the ids of the steps that hold a text, in any case, in their previews or their whole texts.
func (t *pagedTrace) find(wanted string) ([]string, error) {
	fold := func(s string) string { return text.Canonical(strings.ToLower(s)) }
	wanted = fold(wanted)
	holdsWanted := func(s string) bool { return strings.Contains(fold(s), wanted) }
	ids := []string{}
	for i, step := range t.steps {
		if err := t.turnPage(i); err != nil {
			return nil, err
		}
		whole := t.texts[step.ID]
		if slices.ContainsFunc([]string{step.Label, step.Tool, step.Output, whole.Input, whole.Output}, holdsWanted) {
			ids = append(ids, step.ID)
		}
	}
	return ids, nil
}

type findStepsInput struct {
	RunRef
	Text string `query:"text" required:"true" maxLength:"500" doc:"What a step's input or output must hold, in any case."`
}

func (s *Server) findSteps(ctx context.Context, in *findStepsInput) ([]string, error) {
	id, err := s.Store.FindRun(ctx, in.Ref)
	if err != nil {
		return nil, err
	}
	steps, err := s.Store.Steps(ctx, id)
	if err != nil {
		return nil, err
	}
	trace := pagedTrace{steps: steps, readTexts: s.textsOf(ctx, id)}
	return trace.find(in.Text)
}

type stepTextInput struct {
	RunRef
	Step string `query:"step" required:"true" doc:"The step's id."`
}

func (s *Server) getStepText(ctx context.Context, in *stepTextInput) (model.StepText, error) {
	id, err := s.Store.FindRun(ctx, in.Ref)
	if err != nil {
		return model.StepText{}, err
	}
	texts, err := s.Index.Texts(ctx, id, func(stepID string) bool { return stepID == in.Step })
	if err == nil && len(texts) == 0 {
		return model.StepText{Input: s.Search.Message(ctx, id, in.Step)}, nil
	}
	return texts[in.Step], err
}
