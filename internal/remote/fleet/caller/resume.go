package caller

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"covey/internal/model"
	"covey/internal/policy/budget"
)

// resume submits some tasks of a batch that has ended as its sequel, which starts from the same commit.
func (s *Server) resume(ctx context.Context, r *http.Request) (receipt model.FleetReceipt, _ error) {
	order, err := readJSON[model.FleetResumeOrder](r)
	if err != nil {
		return receipt, err
	}
	id := r.PathValue("id")
	t, progress, err := s.read(ctx, id)
	if err != nil {
		return receipt, s.explain(id, err)
	}
	limits, err := limitsLeft(id, order, progress.Unreported)
	if err != nil {
		return receipt, err
	}
	spec := t.Spec
	spec.ID, spec.Permissions, spec.OnQuota = sequelID(id), cmp.Or(order.Permissions, t.Permissions), cmp.Or(order.OnQuota, t.OnQuota)
	spec.Limits, spec.WorkerLimits = splitLimits(limits)
	if _, err := s.batches.Spec(ctx, spec.ID); err == nil {
		return receipt, model.Conflict("batch %s has been resumed already, as %s", model.ShortID(id), model.ShortID(spec.ID)).WithFix("Wait for that one, or resume it.")
	} else if !isNotFound(err) {
		return receipt, s.unreachable(err)
	}
	var tasks []string
	for _, task := range order.Tasks {
		if !t.has(task) {
			return receipt, model.NotFound("batch %s has no task %d", model.ShortID(id), task)
		}
		tasks = append(tasks, t.prompts[task-1])
	}
	note := model.FleetNote{Checkout: t.Checkout}
	if len(tasks) < len(t.prompts) {
		note.Warnings = []string{fmt.Sprintf(`this batch has only the tasks that %s has not finished; "covey land %[1]s" lands the others`, model.ShortID(id))}
	}
	return s.submit(ctx, spec, tasks, note)
}

// limitsLeft takes from an order's limits what its batch has used, and what the batch's lost machines may have.
func limitsLeft(batchID string, order model.FleetResumeOrder, unreported model.Usage) (model.Limits, error) {
	limits, used := order.Limits, order.Used.Add(unreported)
	work := "batch " + model.ShortID(batchID)
	if unreported != (model.Usage{}) {
		work += ", with the allowances of its lost machines,"
	}
	if err := budget.OfTree(model.Run{Limits: limits, TreeUsage: used}).CheckRoom(work); err != nil {
		return limits, err
	}
	limits.MaxTotalTokens = max(limits.MaxTotalTokens-used.Counted(), 0) // no limit stays none
	limits.MaxCost = max(limits.MaxCost-used.Spent(), 0)
	return limits, nil
}
