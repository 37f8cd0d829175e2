package land

import (
	"context"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/run/worktree"
	"covey/internal/text"
)

const (
	subjectLength = 72
	maxTaskSize   = 4 << 10
	maxSubjects   = 20
)

func subject(run model.Run) string { return text.Line(run.Name(), subjectLength) }

// message returns that of the commit: the request's, or else the task and the subjects of the worker's own commits.
func (r *round) message(ctx context.Context) (string, error) {
	if r.req.Message != "" {
		return r.req.Message, nil
	}
	title := subject(r.run)
	paragraphs := []string{title}
	if r.run.Role == model.RoleTask {
		assignment, err := r.Store.Assignment(ctx, r.runID)
		if err != nil {
			return "", err
		}
		task := strings.TrimSpace(assignment.Task)
		if first, rest, _ := strings.Cut(task, "\n"); strings.TrimSpace(first) == title {
			task = strings.TrimSpace(rest)
		}
		if task != "" {
			paragraphs = append(paragraphs, text.Safe(text.Head(task, maxTaskSize)))
		}
	}
	subjects, err := worktree.Subjects(ctx, r.env, r.w)
	var list []string
	for _, each := range subjects {
		if item := "- " + each; each != title && !slices.Contains(list, item) && len(list) < maxSubjects {
			list = append(list, item)
		}
	}
	return strings.TrimSpace(strings.Join(append(paragraphs, strings.Join(list, "\n")), "\n\n")), err
}
