package telemetry

import (
	"context"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"covey/internal/export/telemetry/otlptest"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/price"
	"covey/internal/store"
)

// fixture is an exporter on a real store, whose harnesses have kept no transcripts.
type fixture struct {
	*testing.T
	*Exporter
	store *store.Store
	home  string
}

func (*fixture) Sync(context.Context) error { return nil }

func (*fixture) Texts(context.Context, string, func(string) bool) (map[string]model.StepText, error) {
	return nil, nil
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	return openFixture(t)
}

// onFakeTime runs a test in which hours pass at once. While busy is set, its collector answers 503 with those headers.
func onFakeTime(t *testing.T, test func(f *fixture, c *otlptest.Collector, busy *atomic.Pointer[http.Header])) {
	t.Parallel()
	c := otlptest.New(t)
	busy := new(atomic.Pointer[http.Header])
	c.Config.SetKeepAlivesEnabled(false) // an open connection would stop the clock
	c.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if header := busy.Load(); header != nil {
			maps.Copy(w.Header(), *header)
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			c.ServeHTTP(w, r)
		}
	})
	c.Start()
	synctest.Test(t, func(t *testing.T) { test(openFixture(t), c, busy) })
}

func openFixture(t *testing.T) *fixture {
	f := &fixture{T: t, home: t.TempDir()}
	var err error
	f.store, err = store.Open(t.Context(), filepath.Join(f.home, "covey.db"), price.New(map[string]model.Rates{"priced": {Output: model.Dollar}}))
	f.check(err)
	f.start()
	t.Cleanup(func() {
		f.check(f.Close())
		f.check(f.store.Close())
	})
	return f
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) start() {
	var err error
	f.Exporter, err = Start(f.Context(), Config{Store: f.store, Index: f, Env: f.env(""), Log: slog.New(slog.DiscardHandler)})
	f.check(err)
}

// restart sends all that is due.
func (f *fixture) restart() {
	f.check(f.Close())
	f.start()
}

func (f *fixture) env(words string) model.Env { return variables(words).With("HOME", f.home) }

func (f *fixture) file(name, content string) {
	path := filepath.Join(f.home, name)
	f.check(os.MkdirAll(filepath.Dir(path), 0o700))
	f.check(os.WriteFile(path, []byte(content), 0o600))
}

func (f *fixture) write(change func(*store.Tx)) { f.check(f.store.Write(f.Context(), change)) }

// awaitTick returns once the store can tell the time from any earlier one.
func awaitTick() {
	<-time.After(time.Millisecond)
}

func tick() time.Time {
	awaitTick()
	return time.Now().Truncate(time.Millisecond)
}

func call(id string, at time.Time) model.Call {
	return model.Call{ID: id, Model: "priced", Time: at, Tokens: model.Tokens{Input: 1, CacheRead: 20, CacheWrite: 300, Output: 1e6}}
}

// work has a caller start or continue a batch, whose one worker makes a call and fails.
func (f *fixture) work(batch, words, callID string) {
	awaitTick()
	under := batch
	if _, err := f.store.Lineage(f.Context(), batch); err != nil {
		under = ""
	}
	traceparent, _ := f.Subscribe(f.Context(), f.env(words), under, batch)
	now := tick()
	f.write(func(tx *store.Tx) {
		run := model.Run{ID: batch, Role: model.RoleBatch, Status: model.StatusFailed, Title: "secret\xff", Reason: "secret\xff", CreatedAt: now, EndedAt: &now}
		tx.PutRun(run)
		tx.PutTraceparent(batch, traceparent)
		run.ID, run.ParentID, run.Role, run.Kind, run.Agent, run.Result = batch+"-worker", batch, model.RoleTask, model.KindServer, "caf\xe9", "secret\xff"
		tx.PutRun(run)
		tx.AddCall(run.ID, call(callID, now))
	})
}

// session stores what a transcript holds.
func (f *fixture) session(key string, created time.Time, calls []model.Call, steps ...model.Step) string {
	updated := calls[len(calls)-1].Time
	f.write(func(tx *store.Tx) {
		tx.PutSession("h", "file", store.Folder{}, &harness.Session{
			Ref: harness.Ref{Key: key, ID: key}, CreatedAt: created, UpdatedAt: updated, Calls: calls, Steps: steps,
			Turn: model.Turn{State: model.TurnDone, Time: updated},
		})
	})
	return store.WatchedID("h", key)
}

func (f *fixture) export(id, words string) otlptest.Spans {
	f.Helper()
	c := otlptest.Start(f.T)
	report, err := f.Export(f.Context(), id, f.env("_ENDPOINT="+c.URL+" "+words))
	f.check(err)
	if report.Spans != len(c.Spans()) {
		f.Errorf("the report is %+v, and %d spans came", report, len(c.Spans()))
	}
	return c.Spans()
}

func (f *fixture) expect(spans otlptest.Spans, want ...string) {
	f.Helper()
	var got []string
	for _, span := range spans {
		got = append(got, span.Name)
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		f.Errorf("the spans are %q, want %q", got, want)
	}
}

func atLeast(b int) func(otlptest.Spans) bool {
	return func(spans otlptest.Spans) bool { return len(spans) >= b }
}
