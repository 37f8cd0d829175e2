package alarm

import (
	"context"
	"crypto/rand"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/price"
	"covey/internal/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fixture is an alarm on a store, in fake time.
type fixture struct {
	t     *testing.T
	store *store.Store
	alarm *Alarm
	// readings counts the readings of a transcript.
	readings atomic.Int64
	told     int
}

func test(t *testing.T, body func(f *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "db"), price.New(nil))
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		f := &fixture{t: t, store: s}
		f.start()
		defer func() { f.alarm.Close() }()
		body(f)
	})
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) start() {
	f.alarm = Start(f.t.Context(), Config{Store: f.store, Texts: f.texts, Log: slog.New(slog.NewTextHandler(f.t.Output(), nil))})
}

func (f *fixture) texts(ctx context.Context, runID string, want func(string) bool) (map[string]model.StepText, error) {
	f.readings.Add(1)
	steps, err := f.store.Steps(ctx, runID)
	texts := map[string]model.StepText{}
	for _, step := range steps {
		if strings.HasPrefix(step.Label, "Edit") {
			step.Label += step.ID // each is another change
		}
		if want(step.ID) {
			texts[step.ID] = model.StepText{Input: step.Label}
		}
	}
	return texts, err
}

// put stores what a session, or a subagent of parent, did at a time.
func (f *fixture) put(key, parent string, at time.Time, calls []model.Call, steps ...model.Step) {
	s := &harness.Session{Ref: harness.Ref{Key: key, ID: key}, Parent: harness.Ref{Key: parent}, CreatedAt: at, UpdatedAt: at, Calls: calls, Steps: steps}
	f.check(f.store.Write(f.t.Context(), func(tx *store.Tx) { tx.PutSession("h", "file", store.Folder{}, s) }))
}

// burn has a session's four subagents spend 2.5M tokens.
func (f *fixture) burn(session string, at time.Time) (calls []model.Call) {
	f.put(session, "", at, nil)
	for _, child := range []string{"1", "2", "3", "4"} {
		call := model.Call{ID: rand.Text(), Model: "m", Time: at, Tokens: model.Tokens{Input: 625_000}}
		f.put(session+child, session, at, []model.Call{call})
		calls = append(calls, call)
	}
	return calls
}

// expect checks the warnings since it was last called.
func (f *fixture) expect(what string, want ...string) {
	f.t.Helper()
	time.Sleep(2 * minInterval)
	entries, err := f.store.AuditLog(f.t.Context(), store.AuditQuery{Action: model.ActionWarn, Limit: 100})
	f.check(err)
	var got []string
	for _, entry := range entries[f.told:] {
		got = append(got, entry.Detail)
	}
	f.told = len(entries)
	if !slices.Equal(got, want) {
		f.t.Errorf("%s: warned %q, want %q", what, got, want)
	}
}

func (f *fixture) alert(session string) string {
	run, err := f.store.Run(f.t.Context(), store.WatchedID("h", session))
	f.check(err)
	return run.Alert.Detail
}

const burned = "It spent 2.5M tokens within a minute"

func TestAnEpisodeGetsOneWarning(t *testing.T) {
	test(t, func(f *fixture) {
		synctest.Wait()
		f.burn("a", time.Now())
		f.expect("a runaway", burned)
		f.alarm.Close()
		f.start()
		f.expect("the next daemon")
		for range 30 {
			time.Sleep(time.Minute)
			f.burn("a", time.Now())
		}
		f.expect("it goes on for half an hour")

		f.put("a", "", time.Now(), nil, model.Step{ID: "first", Kind: model.StepPrompt, Time: time.Now().Add(-time.Hour)})
		if got := f.alert("a"); got != burned {
			t.Errorf("the session's alert is %q", got)
		}
		f.put("a", "", time.Now(), nil, model.Step{ID: "next", Kind: model.StepPrompt, Time: time.Now()})
		if got := f.alert("a"); got != "" {
			t.Errorf("after a prompt, the session's alert is %q", got)
		}

		time.Sleep(11 * time.Minute)
		for range 20 {
			f.put(rand.Text(), "a", time.Now(), nil)
		}
		f.expect("another episode", "It started 20 subagents within a minute")
	})
}

func TestHistoryRaisesNoWarning(t *testing.T) {
	test(t, func(f *fixture) {
		calls := f.burn("old", time.Now().Add(-2*time.Minute))
		f.burn("ahead", time.Now().Add(time.Hour))
		f.expect("other times")

		for i := range calls {
			calls[i].Time = time.Now()
		}
		f.put("fork", "", time.Now(), calls)
		f.expect("a fork replays calls under its own time")
		for i := range calls {
			calls[i].ID, calls[i].Copy = rand.Text(), true
		}
		f.put("orphan", "", time.Now(), calls)
		f.expect("a fork's original is gone")
	})
}

func TestTheUsualPaceRaisesTheThreshold(t *testing.T) {
	test(t, func(f *fixture) {
		for hours := range 20 {
			at := time.Now().Add(-time.Duration(hours+1) * time.Hour)
			f.put("past", "", at, []model.Call{{ID: rand.Text(), Model: "m", Time: at, Tokens: model.Tokens{Input: 9_000_000}}})
		}
		f.burn("a", time.Now())
		f.expect("four times the usual")
		f.burn("a", time.Now())
		f.expect("eight times", "It spent 5M tokens within a minute")
	})
}

func TestALoopIsConfirmedInTheTranscript(t *testing.T) {
	test(t, func(f *fixture) {
		repeat := func(session, label string, count int) {
			for range count {
				id := rand.Text()
				f.put(session, "", time.Now(), nil, model.Step{ID: id, Kind: model.StepTool, Tool: "t", Label: label, Time: time.Now()})
				time.Sleep(time.Second)
				f.put(session, "", time.Now(), nil, model.Step{ID: id, Kind: model.StepTool, Output: "ok", Time: time.Now(), EndedAt: time.Now()})
			}
		}
		repeat("a", "Edit main.go", 30)
		f.expect("edits of one file")
		if got := f.readings.Load(); got != 1 {
			t.Errorf("the transcript was read %d times, want once", got)
		}
		repeat("b", "Bash make", 60)
		f.expect("a loop", "Its last 20 tool calls repeat, with the same results: Bash make")
	})
}
