package pool

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"covey/internal/store/journal"

	"github.com/google/go-cmp/cmp"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/plan"
	"covey/internal/store"
)

// TestRandomActionsKeepEachTreeWholeAndApart drives several trees at random, and checks all of them after each action.
func TestRandomActionsKeepEachTreeWholeAndApart(t *testing.T) {
	const seeds, actions = 3, 120
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			inPool(t, func(f *fixture) {
				f.pool.SetMaxProcesses(1000) // trees do share that
				f.settings.Agents = []model.Agent{{Name: "coder", Fallback: "spare"}, {Name: "spare"}}
				s := &simulation{fixture: f, random: rand.New(rand.NewPCG(seed, 0))}
				s.trees = []*tree{s.newBatch(), s.newBatch(), s.newWorkflow()}
				for range actions {
					s.act(pick(s, s.trees))
				}
				for _, each := range s.trees {
					f.check(f.pool.Cancel(f.Context(), each.root, "the end"))
				}
				synctest.Wait()
				if len(f.pool.nodes) > 0 || f.pool.processes != 0 {
					t.Errorf("the pool is left with %d nodes and %d processes", len(f.pool.nodes), f.pool.processes)
				}
			})
		})
	}
}

type simulation struct {
	*fixture
	random *rand.Rand
	trees  []*tree
	log    []string
}

type tree struct {
	root string
	// runs are as they were stored after the last action.
	runs []model.Run
	// spent is what the test has reported in the tree.
	spent int64
}

func pick[T any](s *simulation, from []T) T { return from[s.random.IntN(len(from))] }

func (s *simulation) limits() model.Limits {
	return model.Limits{MaxWorkers: 1 + s.random.IntN(3), MaxTotalTokens: 200 + s.random.Int64N(400)}
}

func (s *simulation) newRequest() plan.Request {
	return s.request(model.StartRequest{Limits: s.limits()}, []string{"a", "b", "c"}[:1+s.random.IntN(3)]...)
}

func (s *simulation) newBatch() *tree {
	parent := plan.NewTree()
	s.startUnder(parent, s.newRequest())
	return &tree{root: parent.Run.ID, runs: s.stored(parent.Run.ID)}
}

// newWorkflow starts a workflow that ends with the workers of its one step.
func (s *simulation) newWorkflow() *tree {
	run := model.Run{ID: model.NewID(), Role: model.RoleWorkflow, Status: model.StatusPending, Limits: s.limits().Or(model.DefaultLimits)}
	planned, err := s.pool.planner.Plan(s.Context(), plan.Parent{Run: run}, s.newRequest())
	s.check(err)
	s.check(s.pool.StartWorkflow(s.Context(), WorkflowSpec{
		Run: run, AlsoStore: func(*store.Tx) {},
		RunSteps: func(ctx context.Context, _ *Workflow) (model.Outcome, string) {
			if err := s.pool.Start(ctx, planned); err != nil {
				s.Error(err)
			}
			for _, id := range planned.WorkerIDs() {
				_, _, _ = s.pool.Await(ctx, id) // fails only if the workflow is stopped
			}
			return model.Outcome{Status: model.StatusCompleted}, ""
		},
	}))
	return &tree{root: run.ID, runs: s.stored(run.ID)}
}

// stored returns a tree once all that can happen by itself has.
func (s *simulation) stored(root string) []model.Run {
	time.Sleep(10 * journal.Pace)
	runs, err := s.store.Tree(s.Context(), root)
	s.check(err)
	return runs
}

// attemptsIn returns the attempts that are under way in a tree, in the order of its runs.
func (s *simulation) attemptsIn(t *tree) (live []*attempt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, run := range t.runs {
		for _, a := range s.attempts {
			select {
			case <-a.over:
			default:
				if a.RunID == run.ID {
					live = append(live, a)
				}
			}
		}
	}
	return live
}

func (s *simulation) act(on *tree) {
	if attempts := s.attemptsIn(on); len(attempts) > 0 && s.random.IntN(3) > 0 {
		s.playHarness(on, pick(s, attempts))
	} else {
		s.playPerson(on)
	}
	for _, each := range s.trees {
		before := each.runs
		each.runs = s.stored(each.root)
		if each != on && !reflect.DeepEqual(before, each.runs) {
			s.fail("another tree has changed:\n%s", cmp.Diff(before, each.runs))
		}
	}
	s.checkBudget(on)
	s.checkLiveness(on)
}

func (s *simulation) playHarness(on *tree, a *attempt) {
	action := pick(s, []string{"call", "call", "call", "ask", "reply", "reply", "fail", "overload"})
	s.log = append(s.log, action+" "+a.RunID)
	switch action {
	case "call":
		tokens := 1 + s.random.Int64N(150)
		on.spent += tokens
		a.call(model.NewID(), tokens)
	case "ask":
		a.emit(harness.Event{Ask: &model.Ask{ID: model.NewID(), Kind: model.AskPermission}})
	case "reply":
		a.end(nil)
	case "fail":
		a.end(errors.New("broke"))
	case "overload":
		a.end(overloaded)
	}
}

func (s *simulation) playPerson(on *tree) {
	worker := pick(s, slices.DeleteFunc(slices.Clone(on.runs), model.Run.IsGroup))
	action := pick(s, []string{"delegate", "batch", "send", "send", "raise", "cancel"})
	s.log = append(s.log, action+" "+worker.ID)
	var err error
	switch action {
	case "delegate":
		_, err = s.tryStart(plan.Under(worker), s.newRequest())
	case "batch":
		_, err = s.tryStart(plan.Under(worker).InNewBatch(), s.newRequest())
	case "send":
		err = s.send(worker.ID, "more", model.Limits{})
	case "raise":
		err = s.send(worker.ID, "more", model.Limits{MaxTotalTokens: on.spent + 300})
	case "cancel":
		err = s.pool.Cancel(s.Context(), pick(s, on.runs).ID, "enough")
	}
	if err != nil && model.AsError(err).Code != model.CodeConflict { // which says that there is no room
		s.fail("%v", err)
	}
}

// checkBudget checks that every call is in its root's budget.
func (s *simulation) checkBudget(t *tree) {
	root := t.runs[0]
	if root.TreeUsage.Counted() != t.spent {
		s.fail("the root has %d of the %d tokens spent", root.TreeUsage.Counted(), t.spent)
	}
	if t.spent > root.Limits.MaxTotalTokens && !root.Status.Ended() {
		s.fail("the root is %s after %d of %d tokens", root.Status, t.spent, root.Limits.MaxTotalTokens)
	}
}

// checkLiveness checks that a run is live exactly while it has work of its own or a live child, and blocked while a child is.
func (s *simulation) checkLiveness(t *tree) {
	hasWork, hasBlockedChild := map[string]bool{}, map[string]bool{}
	for _, a := range s.attemptsIn(t) {
		hasWork[a.RunID] = true
	}
	for _, run := range slices.Backward(t.runs) { // each after its children
		if n := s.pool.liveNode(run.ID); n != nil && n.worker != nil && n.worker.phase == phaseQueued {
			hasWork[run.ID] = true
		}
		if run.Status.Ended() == hasWork[run.ID] || hasBlockedChild[run.ID] && run.Status != model.StatusBlocked {
			s.fail("%s %s is %s; has work: %v, has a blocked child: %v", run.Role, run.ID, run.Outcome(), hasWork[run.ID], hasBlockedChild[run.ID])
		}
		hasWork[run.ParentID] = hasWork[run.ParentID] || hasWork[run.ID]
		hasBlockedChild[run.ParentID] = hasBlockedChild[run.ParentID] || run.Status == model.StatusBlocked
	}
}

func (s *simulation) fail(format string, args ...any) {
	s.Helper()
	s.Fatalf("%s\nafter %q", fmt.Sprintf(format, args...), s.log)
}
