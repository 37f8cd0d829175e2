package store

import (
	"fmt"
	"slices"
	"testing"

	"covey/internal/model"
)

const sessionCount = 7

// openWorkflows adds sessions that have each run a workflow, whose workers are like their session in all that a filter sees.
func openWorkflows(t *testing.T) *Store {
	s := open(t)
	write(t, s, func(tx *Tx) {
		for n := range sessionCount {
			session := model.Run{
				ID: fmt.Sprint("5e55", n), SessionID: fmt.Sprint("Thread-", n), Role: model.RoleSession, Harness: "h", Agent: "poet", Title: "Verse",
				Project: "/shop", Status: model.StatusFailed, CreatedAt: minute(n), StartedAt: new(minute(n)), EndedAt: new(minute(20 + n)),
				Clock: model.Clock{ElapsedMS: int64(1 + (n+3)%sessionCount)},
			}
			tx.PutRun(session)
			tx.AddCall(session.ID, call(session.ID, noon, int64(1+(n+5)%sessionCount)))
			workflow := model.Run{ID: fmt.Sprint("flow", n), ParentID: session.ID, Role: model.RoleWorkflow, Status: model.StatusCompleted, CreatedAt: minute(60), EndedAt: &noon}
			tx.PutRun(workflow)
			for w := range 3 {
				worker := session
				worker.ID, worker.SessionID, worker.ParentID = fmt.Sprint("worker", n, w), "", workflow.ID
				worker.Role, worker.Kind, worker.EndedAt = model.RoleTask, model.KindServer, new(minute(20+n+w))
				tx.PutRun(worker)
			}
		}
	})
	return s
}

func TestPagingReachesEveryRunOnceUnderEachFilter(t *testing.T) {
	s := openWorkflows(t)
	for _, query := range []model.RunQuery{
		{Harness: "h"},
		{Agent: "poet"},
		{Project: "shop"},
		{Title: "verse"},
		{Text: "verse"},
		{Status: []model.Status{model.StatusFailed}},
		{Role: []model.Role{model.RoleSession, model.RoleTask}},
		{Project: "shop", Since: minute(10)},
		{Until: minute(10)},
	} {
		for _, query.Sort = range []model.RunOrder{"", model.OrderByStart, model.OrderByDuration, model.OrderByCost} {
			for descendants, runsPerSession := range map[bool]int{false: 4, true: 5} {
				query.All, query.Descendants, query.Limit = true, descendants, 2
				var ids []string
				for page, more := 0, true; more; page++ {
					query.Offset = page * query.Limit
					var runs []model.Run
					var err error
					if runs, more, err = s.RunPage(t.Context(), query); err != nil || len(runs) == 0 {
						t.Fatalf("%+v gives no runs (%v)", query, err)
					}
					for _, run := range runs {
						ids = append(ids, run.ID)
					}
				}
				if distinct := slices.Compact(slices.Sorted(slices.Values(ids))); len(distinct) != len(ids) || len(ids) != runsPerSession*sessionCount {
					t.Errorf("%+v gives %d runs, %d of them distinct, want %d", query, len(ids), len(distinct), runsPerSession*sessionCount)
				}
			}
		}
	}
}

func TestTreesAreSortedAndFoundByID(t *testing.T) {
	s := openWorkflows(t)
	for _, c := range []struct {
		query model.RunQuery
		first string
	}{
		{model.RunQuery{Sort: model.OrderByStart}, "5e556"},
		{model.RunQuery{Sort: model.OrderByDuration}, "5e553"},
		{model.RunQuery{Sort: model.OrderByCost}, "5e551"},
		{model.RunQuery{Text: " 5E552 "}, "5e552"},
		{model.RunQuery{Text: "Thread-4"}, "5e554"},
	} {
		c.query.All, c.query.Limit = true, 2
		if runs := must(s.Runs(t.Context(), c.query)); len(runs) == 0 || runs[0].ID != c.first {
			t.Errorf("%+v gives %+v, want %s first", c.query, runs, c.first)
		}
	}
}
