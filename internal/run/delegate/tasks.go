package delegate

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/text"
)

const (
	// AwaitTimeout is under the minute after which some clients give up on a call.
	AwaitTimeout = 50 * time.Second
	// resultsSize bounds the bytes of results in one answer.
	resultsSize = 16_000
	// maxTasks bounds one call's tasks, and the workers in one answer.
	maxTasks  = 50
	peekSteps = 15
)

// isDelegate reports whether a run is one that its parent can wait for: a worker, or a workflow.
func isDelegate(run model.Run) bool { return run.IsWorker() || run.Role == model.RoleWorkflow }

// workers returns the caller's own workers that some names or ids refer to, or else all of them.
func (s *Service) workers(ctx context.Context, c *Caller, refs ...string) ([]model.Run, error) {
	var all []model.Run
	for _, id := range slices.Backward(s.Selves(c.Run)) {
		parent, err := s.store.Run(ctx, id)
		if err != nil && (id == c.ID || !model.IsNotFound(err)) {
			return nil, err
		}
		all = append(all, slices.DeleteFunc(parent.Children, func(run model.Run) bool { return !isDelegate(run) })...)
	}
	if len(refs) == 0 {
		return all, nil
	}
	slices.Reverse(all) // a later team may use a name again
	var chosen []model.Run
	for _, ref := range refs {
		const shortestPrefix = 6
		i := slices.IndexFunc(all, func(w model.Run) bool {
			return w.Handle == ref || len(ref) >= shortestPrefix && strings.HasPrefix(w.ID, ref)
		})
		if i < 0 {
			return nil, model.NotFound("you have no worker %q", ref).WithFix("task_list names yours.")
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

type startInput struct {
	Task       string         `json:"task"`
	Tasks      []string       `json:"tasks"`
	Agent      string         `json:"agent"`
	Harness    string         `json:"harness"`
	Model      string         `json:"model"`
	Worktree   bool           `json:"worktree"`
	MaxWorkers int            `json:"max_workers"`
	MaxTokens  int64          `json:"max_tokens"`
	Timeout    model.Duration `json:"timeout"`
}

// request reads an agent as NAME or NAME@HARNESS, unless its own name has an @.
func (in startInput) request(settings *config.Settings) (model.StartRequest, error) {
	req := model.StartRequest{
		Tasks: in.Tasks, Agent: in.Agent, Harness: in.Harness, Model: in.Model, Worktree: in.Worktree,
		Limits: model.Limits{MaxWorkers: in.MaxWorkers, MaxTokens: in.MaxTokens, Timeout: in.Timeout},
	}
	at := strings.LastIndex(in.Agent, "@")
	if settings.HasAgent(in.Agent) || at < 0 {
		return req, nil
	}
	req.Agent, req.Harness = in.Agent[:at], cmp.Or(in.Agent[at+1:], in.Harness)
	if in.Harness != "" && in.Harness != req.Harness {
		return req, model.Invalid("agent %s names another harness than %s", in.Agent, in.Harness).WithFix("Name the harness once.")
	}
	return req, nil
}

func (s *Service) taskStart(ctx context.Context, c *Caller, in startInput) (any, error) {
	if err := c.May(model.RecursionTasks); err != nil {
		return nil, err
	}
	if in.Task != "" {
		in.Tasks = append([]string{in.Task}, in.Tasks...)
	}
	if len(in.Tasks) == 0 || len(in.Tasks) > maxTasks {
		return nil, model.Invalid("there are %d tasks", len(in.Tasks)).WithFix("Give one as task, or up to %d as tasks.", maxTasks)
	}
	wanted, err := in.request(c.Settings)
	if err != nil {
		return nil, err
	}
	parent, req, err := s.Request(ctx, c, wanted)
	if err != nil {
		return nil, err
	}
	planned, err := s.planner.Plan(ctx, parent, req)
	if err != nil {
		return nil, err
	}
	defer s.Supervise(c.Run, c.Env)()
	warnings, err := s.StartPlan(ctx, planned, c.Env)
	if err != nil {
		return nil, err
	}
	receipt, err := s.Acknowledge(ctx, c, planned.WorkerIDs()...)
	receipt.Limits, receipt.Warnings = req.Limits, warnings
	return receipt, err
}

// Receipt answers a call that has started work.
type Receipt struct {
	answer
	Limits   model.Limits `json:"limits"`
	Warnings []string     `json:"warnings,omitempty"`
}

// Acknowledge returns the receipt for workers or workflows that a caller has started, and has it told when they end.
func (s *Service) Acknowledge(ctx context.Context, c *Caller, ids ...string) (Receipt, error) {
	s.markUnreported(c.ID, ids...)
	workers, err := s.workers(ctx, c, ids...)
	return Receipt{answer: answer{reports(workers, 0), "Call task_await for the results, or end your turn: covey wakes you with them where it can."}, Limits: c.Limits()}, err
}

type awaitInput struct {
	IDs     []string `json:"ids"`
	Mode    string   `json:"mode"`
	Seconds int      `json:"seconds"`
}

func (s *Service) taskAwait(ctx context.Context, c *Caller, in awaitInput) (any, error) {
	if !slices.Contains([]string{"", "all", "any"}, in.Mode) {
		return nil, model.Invalid("%q is not a mode", in.Mode).WithFix("Choose all or any.")
	}
	workers, err := s.workers(ctx, c, in.IDs...)
	if err != nil {
		return nil, err
	}
	if len(in.IDs) == 0 {
		workers = s.worthAwaiting(workers)
	}
	if len(workers) == 0 {
		return answer{[]report{}, "You have started no tasks."}, nil
	}
	const longest = int(AwaitTimeout / time.Second)
	waitCtx, cancel := s.WithAwaitTimeout(ctx, c.ID, time.Duration(min(cmp.Or(max(in.Seconds, 0), longest), longest))*time.Second)
	defer cancel()
	note := "Some are still at work: call task_await again. One that is blocked waits for the user."
	for range s.store.Updates(waitCtx, nil) {
		workers, err = s.workers(ctx, c, ids(workers)...)
		if err != nil {
			return nil, err
		}
		if done := len(ended(workers)); done == len(workers) || in.Mode == "any" && done > 0 {
			note = ""
			break
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	done := ended(workers)
	if len(workers) > maxTasks && len(done) > 0 {
		done = done[:min(len(done), maxTasks)]
		workers, note = done, "There are more than fit in one answer: call task_await again."
	}
	s.markReported(ids(done)...)
	return answer{reports(workers, resultsSize), note}, nil
}

// WithAwaitTimeout returns the context of a caller's wait in a tool. It ends early if the wait would hold up the daemon's stop or restart.
func (s *Service) WithAwaitTimeout(ctx context.Context, callerID string, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	end := s.shutdown
	if s.pool.HasWorker(callerID) {
		end = s.pool.Suspension()
	}
	forget := context.AfterFunc(end, cancel)
	return ctx, func() {
		forget()
		cancel()
	}
}

// worthAwaiting leaves out a team's members, which end only with it, and workers whose end is no news, unless that is all of them.
func (s *Service) worthAwaiting(workers []model.Run) []model.Run {
	workers = slices.DeleteFunc(workers, func(w model.Run) bool { return w.Role == model.RoleTeamWorker })
	news := slices.DeleteFunc(slices.Clone(workers), func(w model.Run) bool { return w.Status.Ended() && !s.isUnreported(w) })
	if len(news) == 0 {
		return workers[max(len(workers)-maxTasks, 0):]
	}
	return news
}

func ids(runs []model.Run) (ids []string) {
	for _, run := range runs {
		ids = append(ids, run.ID)
	}
	return ids
}

func ended(runs []model.Run) []model.Run {
	return slices.DeleteFunc(slices.Clone(runs), func(run model.Run) bool { return !run.Status.Ended() })
}

type peekInput struct {
	ID     string `json:"id"`
	Offset int    `json:"offset"`
}

func (s *Service) taskPeek(ctx context.Context, c *Caller, in peekInput) (any, error) {
	workers, err := s.workers(ctx, c, in.ID)
	if err != nil {
		return nil, err
	}
	steps, err := s.store.Steps(ctx, workers[0].ID)
	steps = slices.DeleteFunc(steps, func(step model.Step) bool { return step.Kind == model.StepCall })
	offset := min(max(in.Offset, 0), len(workers[0].Result))
	workers[0].Result = workers[0].Result[offset:]
	r := reports(workers, resultsSize)[0]
	if r.NextOffset > 0 {
		r.NextOffset += offset
	}
	for _, step := range steps[max(len(steps)-peekSteps, 0):] {
		r.Steps = append(r.Steps, string(step.Kind)+": "+step.Label)
	}
	s.markReported(ids(ended(workers))...)
	return answer{Workers: []report{r}}, err
}

type sendInput struct {
	ID      string `json:"id"`
	Message string `json:"message"`
}

func (s *Service) taskSend(ctx context.Context, c *Caller, in sendInput) (any, error) {
	if err := c.May(model.RecursionTasks); err != nil {
		return nil, err
	}
	workers, err := s.workers(ctx, c, in.ID)
	if err != nil {
		return nil, err
	}
	parent, err := s.store.Run(ctx, workers[0].ParentID) // the caller, or a session whose place it has taken
	if err != nil {
		return nil, err
	}
	defer s.Supervise(parent.Run, c.Env)()
	if err := s.sendTraced(ctx, workers[0].ID, model.SendRequest{Message: in.Message, Env: c.Env}, c.Limits()); err != nil {
		return nil, err
	}
	s.markUnreported(parent.ID, workers[0].ID)
	workers, err = s.workers(ctx, c, workers[0].ID)
	return answer{reports(workers, 0), "Call task_await for the reply."}, err
}

type agentReport struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Harness     string `json:"harness,omitempty"`
	ReadOnly    bool   `json:"read_only,omitempty"`
}

func (s *Service) taskList(ctx context.Context, c *Caller, _ struct{}) (any, error) {
	workers, err := s.workers(ctx, c)
	list := struct {
		answer
		Agents    []agentReport     `json:"agents"`
		Harnesses []string          `json:"harnesses"`
		Workflows map[string]string `json:"workflows"`
		Limits    model.Limits      `json:"limits"`
	}{answer{Workers: reports(workers, 0)}, []agentReport{}, s.planner.Installed(c.Settings.Harnesses, c.Env), map[string]string{}, c.Limits()}
	if refusal := c.May(model.RecursionTasks); refusal != nil {
		list.Note = refusal.Error()
	}
	for _, agent := range c.Settings.Agents {
		if c.recursion.AllowsAgent(agent.Name) && c.recursion.Enabled {
			list.Agents = append(list.Agents, agentReport{agent.Name, text.Line(agent.Description, 300), agent.Harness, agent.Tools.ReadOnly()})
		}
	}
	for _, workflow := range c.Settings.Workflows() {
		isBarred := slices.ContainsFunc(workflow.Steps, func(step model.WorkflowStep) bool {
			return step.HasWorkers() && !c.recursion.AllowsAgent(step.Agent)
		})
		if !isBarred && workflow.IsForAgents() && list.Note == "" {
			list.Workflows[workflow.Name] = text.Line(workflow.Description, 300)
		}
	}
	return list, err
}

type cancelInput struct {
	IDs []string `json:"ids"`
}

func (s *Service) taskCancel(ctx context.Context, c *Caller, in cancelInput) (any, error) {
	workers, err := s.workers(ctx, c, in.IDs...)
	if err != nil || len(workers) == 0 {
		return answer{Workers: []report{}}, err
	}
	s.markReported(ids(workers)...)
	for _, w := range slices.Backward(workers) { // the queued ones first, or each would start in turn
		if err := s.pool.Cancel(ctx, w.ID, "cancelled by its parent"); err != nil {
			return nil, err
		}
	}
	workers, err = s.workers(ctx, c, ids(workers)...)
	return answer{Workers: reports(workers, resultsSize)}, err
}
