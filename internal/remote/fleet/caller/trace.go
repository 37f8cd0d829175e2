package caller

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"covey/internal/model"
	"covey/internal/remote/fleet/batch"
	"covey/internal/text"
)

const labelLength = 200

// trace returns the little that Temporal knows of a task, with whole texts. result is nil until it has ended.
func (t tree) trace(task int, progress batch.Progress, result *batch.Result) []model.Step {
	prompt := t.prompts[task-1]
	steps := []model.Step{{ID: "prompt", Kind: model.StepPrompt, Label: text.Line(prompt, labelLength), Time: t.CreatedAt, Text: model.StepText{Input: prompt}}}
	addAttempts := func(fate string, workers ...batch.Worker) {
		for _, w := range workers {
			if w.Task == task && w.Machine != "" {
				steps = append(steps, t.attemptStep(w, fate))
			}
		}
	}
	addAttempts(" was lost", progress.Lost...)
	if result == nil {
		addAttempts("", progress.Live...)
		return steps
	}
	addAttempts("", result.Worker)
	if reply := result.Reply; reply != "" {
		steps = append(steps, model.Step{ID: "reply", Kind: model.StepMessage, Label: text.Line(reply, labelLength), Time: result.EndedAt, Text: model.StepText{Input: reply}})
	}
	return steps
}

func (t tree) attemptStep(w batch.Worker, fate string) model.Step {
	label := fmt.Sprintf("attempt %d on %s%s", w.Attempt, w.Machine, fate)
	if w.RunID != "" {
		label += fmt.Sprintf(`; "covey show %s" there has its transcript`, model.ShortID(w.RunID))
	}
	return model.Step{
		ID: "attempt-" + strconv.Itoa(w.Attempt), Kind: model.StepNote, Label: text.Line(label, labelLength), Failed: fate != "", Time: cmp.Or(w.StartedAt, t.CreatedAt),
	}
}

// steps returns the trace of the run in a request's path. A batch has none.
func (s *Server) steps(ctx context.Context, r *http.Request) ([]model.Step, error) {
	id, task := parseID(r.PathValue("id"))
	if task == 0 {
		return []model.Step{}, nil
	}
	t, progress, err := s.read(ctx, id)
	switch {
	case isNotFound(err): // so that the rest of the run still shows
		return []model.Step{{ID: "forgotten", Kind: model.StepNote, Time: time.Now(), Label: "Temporal no longer has this task; its machine keeps the transcript"}}, nil
	case err != nil:
		return nil, s.unreachable(err)
	case !t.has(task):
		return nil, model.NotFound("batch %s has no task %d", model.ShortID(id), task)
	case !slices.Contains(progress.Ended, task):
		return t.trace(task, progress, nil), nil
	}
	result, err := s.result(ctx, t, task)
	return t.trace(task, progress, &result), s.explain(id, err)
}

func (s *Server) listSteps(ctx context.Context, r *http.Request) ([]model.Step, error) {
	steps, err := s.steps(ctx, r)
	if last := number(r, "last"); last > 0 {
		steps = steps[max(len(steps)-last, 0):]
	}
	if isFull, _ := strconv.ParseBool(r.URL.Query().Get("full")); !isFull {
		dropTexts(steps)
	}
	return window(steps, r), err
}

func (s *Server) tracePage(ctx context.Context, r *http.Request) (model.TracePage, error) {
	steps, err := s.steps(ctx, r)
	query, total := r.URL.Query(), len(steps)
	steps = slices.DeleteFunc(steps, func(step model.Step) bool {
		return !step.IsShownBy(query.Get("show")) || !holds(step, query.Get("text"))
	})
	dropTexts(steps)
	page := model.TracePage{Steps: window(steps, r), Offset: min(number(r, "offset"), len(steps)), Matching: len(steps), Total: total}
	if i := slices.IndexFunc(steps, func(step model.Step) bool { return step.ID == query.Get("around") }); i >= 0 {
		page.Position = &i
	}
	return page, err
}

func (s *Server) stepText(ctx context.Context, r *http.Request) (model.StepText, error) {
	steps, err := s.steps(ctx, r)
	if i := slices.IndexFunc(steps, func(step model.Step) bool { return step.ID == r.URL.Query().Get("step") }); i >= 0 {
		return steps[i].Text, err
	}
	return model.StepText{}, err
}

func (s *Server) findSteps(ctx context.Context, r *http.Request) ([]string, error) {
	steps, err := s.steps(ctx, r)
	ids := []string{}
	for _, step := range steps {
		if holds(step, r.URL.Query().Get("text")) {
			ids = append(ids, step.ID)
		}
	}
	return ids, err
}

func holds(step model.Step, wanted string) bool {
	fold := func(s string) string { return text.Canonical(strings.ToLower(s)) }
	return strings.Contains(fold(step.Label+"\n"+step.Text.Input), fold(wanted))
}

func dropTexts(steps []model.Step) {
	for i := range steps {
		steps[i].Text = model.StepText{}
	}
}

// window applies a request's offset and limit.
func window(steps []model.Step, r *http.Request) []model.Step {
	steps = steps[min(number(r, "offset"), len(steps)):]
	return steps[:min(cmp.Or(number(r, "limit"), len(steps)), len(steps))]
}

// number returns a parameter of the query, or zero unless that is a count.
func number(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.URL.Query().Get(name))
	return max(n, 0)
}
