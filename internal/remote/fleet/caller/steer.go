package caller

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/remote/fleet/batch"
)

// start submits a batch.
func (s *Server) start(ctx context.Context, r *http.Request) (receipt model.FleetReceipt, _ error) {
	order, err := readJSON[model.FleetOrder](r)
	if err != nil {
		return receipt, err
	}
	return s.submit(ctx, newSpec(order), order.Request.Tasks, order.FleetNote)
}

// submit gives Temporal a batch of some tasks. The note is saved first, so no kill leaves a batch without it.
func (s *Server) submit(ctx context.Context, spec batch.Spec, tasks []string, note model.FleetNote) (receipt model.FleetReceipt, err error) {
	if spec.Prompts, err = batch.Pack(tasks); err != nil {
		return receipt, err
	}
	machines, err := s.conn.Machines(ctx)
	if err != nil {
		return receipt, s.unreachable(err)
	}
	spec.CreatedAt, spec.Origin.Unserved = time.Now().UTC(), unservedWarning(machines, spec.Terms)
	if err := s.notes.put(spec.ID, note); err != nil {
		return receipt, err
	}
	if err := s.batches.Submit(ctx, spec); err != nil {
		return receipt, model.AsError(s.unreachable(err)).WithFix(`It may have the batch all the same: see "covey ps" once it is back.`)
	}
	s.news.add(spec.ID)
	return model.FleetReceipt{RunID: spec.ID, LastTaskID: taskID(spec.ID, len(tasks))}, nil
}

func newSpec(order model.FleetOrder) batch.Spec {
	req := order.Request
	limits, workerLimits := splitLimits(req.Limits)
	return batch.Spec{
		Terms: batch.Terms{
			ID: model.NewID(), Repo: order.Repo, Commit: order.Commit, Dir: order.Dir,
			Agent: req.Agent, Harness: req.Harness, Model: req.Model, Permissions: req.Permissions, OnQuota: req.OnQuota, Retries: req.Retries,
			CheckRequest: req.CheckRequest, WorkerLimits: workerLimits, HeartbeatTimeout: req.Fleet.HeartbeatTimeout,
		},
		Limits: limits, Origin: batch.Origin{Branch: order.Branch},
	}
}

func splitLimits(all model.Limits) (ofBatch, ofWorker model.Limits) {
	ofBatch = all.OfTree()
	ofBatch.MaxWorkers = all.MaxWorkers
	return ofBatch, model.Limits{MaxTokens: all.MaxTokens, Timeout: all.Timeout}
}

// unservedWarning says so if no machine would take a batch's tasks.
func unservedWarning(machines []model.FleetMachine, terms batch.Terms) string {
	if slices.ContainsFunc(machines, func(m model.FleetMachine) bool {
		return slices.Contains(m.Repos, terms.Repo) && (terms.Harness == "" || slices.Contains(m.Harnesses, terms.Harness))
	}) {
		return ""
	}
	wanted := terms.Repo
	if terms.Harness != "" {
		wanted += " with " + terms.Harness
	}
	return fmt.Sprintf(`no machine served %s when the tasks were queued; they wait for one to run "covey fleet join"`, wanted)
}

// cancel stops a batch or a task, and does not wait for that.
func (s *Server) cancel(ctx context.Context, r *http.Request) (struct{}, error) {
	id, task := parseID(r.PathValue("id"))
	err := s.batches.Cancel(ctx, id, batch.Cancel{Task: task, Reason: cmp.Or(r.URL.Query().Get("reason"), "cancelled by the user")})
	s.news.add(id)
	if isNotFound(err) { // it has ended
		err = nil
	}
	return struct{}{}, s.explain(id, err)
}

// answer hands over a person's answer, if it fits an ask that has none.
func (s *Server) answer(ctx context.Context, r *http.Request) (model.Ask, error) {
	ask := model.Ask{ID: r.PathValue("id")}
	answer, err := readJSON[model.Answer](r)
	if err != nil {
		return ask, err
	}
	id, _ := parseID(ask.ID)
	progress, err := s.batches.Progress(ctx, id, math.MaxInt32)
	if err != nil {
		return ask, s.explain(id, err)
	}
	i := slices.IndexFunc(progress.Asks, func(raised batch.Ask) bool { return askID(id, raised) == ask.ID })
	if i < 0 {
		return ask, ask.Stale()
	}
	ask = askOf(id, progress.Asks[i])
	if _, err := ask.Accept(answer); err != nil {
		return ask, err
	}
	if err := s.batches.Answer(ctx, id, progress.Asks[i].Ask.ID, answer); err != nil {
		return ask, s.explain(id, err)
	}
	s.news.add(id)
	ask.State = model.AskAnswered
	return ask, nil
}
