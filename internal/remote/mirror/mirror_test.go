package mirror

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"covey/internal/model"
	"covey/internal/price"
	"covey/internal/store"
)

func TestMain(m *testing.M) {
	must(0, flag.Set("rapid.checks", "5")) // a round fills several pages; the command line may ask for more
	goleak.VerifyTestMain(m)
}

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// open returns an empty store that has the host box.
func open(t *testing.T) *store.Store {
	s := must(store.Open(t.Context(), filepath.Join(t.TempDir(), "covey.db"), price.New(nil)))
	t.Cleanup(func() { s.Close() })
	must(0, s.Write(t.Context(), func(tx *store.Tx) { tx.PutHost("box", "me@box") }))
	return s
}

// answering is a link whose other end gives a status and a body.
type answering func(*http.Request) (int, io.Reader)

func (a answering) RoundTrip(req *http.Request) (*http.Response, error) {
	status, body := a(req)
	return &http.Response{StatusCode: status, Body: io.NopCloser(body)}, nil
}

func saying(status int, body string) answering {
	return func(*http.Request) (int, io.Reader) { return status, strings.NewReader(body) }
}

// linkTo serves a store's pages until it has no more, or is cut. cut says how many of a page's bytes arrive.
func linkTo(owner *store.Store, cut func(size int) int) answering {
	return func(req *http.Request) (int, io.Reader) {
		line := append(must(json.Marshal(must(owner.Changes(req.Context(), req.URL.Query().Get("cursor"))))), '\n')
		return http.StatusOK, bytes.NewReader(line[:cut(len(line))])
	}
}

// state is all that a machine and its copy must agree on.
type state struct {
	Runs  []model.Run
	Asks  []model.Ask
	Teams []model.Team
	Usage []model.UsageRow
}

func stateOf(t *testing.T, s *store.Store) state {
	ctx := t.Context()
	all := state{
		Runs: must(s.Runs(ctx, model.RunQuery{All: true})), Asks: must(s.OpenAsks(ctx)), Teams: must(s.Teams(ctx, true)),
		Usage: must(s.Usage(ctx, store.UsageQuery{By: model.ByRun, Split: model.ByModel})).Rows,
	}
	for i := range all.Runs {
		all.Runs[i].Host = ""
	}
	for i := range all.Asks {
		all.Asks[i].Host = ""
	}
	for i := range all.Teams {
		all.Teams[i].Host = ""
	}
	return all
}

// machine changes a store at random.
type machine struct {
	*store.Store
	runs  []model.Run
	ticks int
}

func (m *machine) now() time.Time {
	m.ticks++
	return noon.Add(time.Duration(m.ticks) * time.Minute)
}

func (m *machine) addRuns(t *rapid.T, tx *store.Tx, count int) {
	parentID := ""
	if len(m.runs) > 0 && rapid.Bool().Draw(t, "has a parent") {
		parentID = m.anyRun(t).ID
	}
	for range count {
		now := m.now()
		run := model.Run{ID: fmt.Sprint("run", m.ticks), ParentID: parentID, Kind: model.KindServer, CreatedAt: now}
		run.SetStatus(model.StatusRunning, "", now)
		m.runs = append(m.runs, run)
		tx.PutRun(run)
	}
}

func (m *machine) anyRun(t *rapid.T) *model.Run {
	return &m.runs[rapid.IntRange(0, len(m.runs)-1).Draw(t, "run")]
}

func (m *machine) change(t *rapid.T, tx *store.Tx) {
	if len(m.runs) == 0 {
		m.addRuns(t, tx, 1)
	}
	run, name := m.anyRun(t), fmt.Sprint("n", rapid.IntRange(0, 3).Draw(t, "name"))
	call := model.Call{ID: name, Model: "claude-haiku-4-5", Time: m.now(), Tokens: model.Tokens{Output: rapid.Int64Range(1, 99).Draw(t, "tokens")}}
	switch rapid.SampledFrom([]string{"start", "batch", "status", "call", "calls", "fork", "original", "ask", "team"}).Draw(t, "change") {
	case "start":
		m.addRuns(t, tx, 1)
	case "batch":
		m.addRuns(t, tx, 140)
	case "status":
		run.SetStatus(rapid.SampledFrom(model.Statuses).Draw(t, "status"), name, m.now())
		tx.PutRun(*run)
	case "call":
		tx.AddCall(run.ID, call)
	case "calls":
		for i := range 600 {
			call.ID = fmt.Sprint(name, "-", i)
			tx.AddCall(run.ID, call)
		}
	case "fork":
		call.ID, call.DedupKey, call.Copy = "like "+name, "like "+name, true
		tx.AddCall(run.ID, call)
	case "original":
		call.DedupKey = "like " + name
		tx.AddCall(run.ID, call)
	case "ask":
		askState := rapid.SampledFrom([]model.AskState{model.AskOpen, model.AskAnswered}).Draw(t, "state")
		tx.PutAsk(model.Ask{ID: name, RunID: run.ID, State: askState, CreatedAt: m.now()})
	case "team":
		tx.PutTeam(model.Team{ID: name, Name: name, Lead: run.ID, StartedAt: m.now()})
		tx.PutMember(name, "alice", m.anyRun(t).ID)
		tx.PutMessage(name, model.Message{ID: fmt.Sprint(m.ticks), Content: "hello", Time: noon})
	}
}

// endAndPrune ends all runs, and removes them.
func (m *machine) endAndPrune(t *rapid.T) {
	must(0, m.Write(t.Context(), func(tx *store.Tx) {
		for _, run := range m.runs {
			run.SetStatus(model.StatusCompleted, "", m.now())
			tx.PutRun(run)
		}
	}))
	must(m.Prune(t.Context(), model.PruneRequest{Before: m.now()}))
	m.runs = nil
}

func TestCutsLoseAndDoubleNothing(t *testing.T) {
	owner, here := &machine{Store: open(t)}, open(t)
	rapid.Check(t, func(rt *rapid.T) {
		defer owner.endAndPrune(rt) // so each round also starts with a cursor of an earlier epoch
		follow := func(cut func(int) int) {
			if err := Follow(t.Context(), here, "box", linkTo(owner.Store, cut), func() {}); !errors.Is(err, errEnded) {
				rt.Fatal(err)
			}
		}
		for range rapid.IntRange(1, 10).Draw(rt, "changes") {
			must(0, owner.Write(t.Context(), func(tx *store.Tx) { owner.change(rt, tx) }))
			follow(func(size int) int {
				if rapid.Bool().Draw(rt, "is cut") {
					return size * rapid.IntRange(0, 99).Draw(rt, "percent") / 100
				}
				return size
			})
		}
		follow(func(size int) int { return size })

		want, got := stateOf(t, owner.Store), stateOf(t, here)
		if !bytes.Equal(must(json.Marshal(want)), must(json.Marshal(got))) {
			rt.Fatal(cmp.Diff(want, got))
		}
	})
}

func TestAHostThatMakesNoSenseIsGivenUp(t *testing.T) {
	here := open(t)
	for want, link := range map[string]answering{
		"too old":           saying(http.StatusNotFound, ""),
		"the disk is full":  saying(http.StatusInternalServerError, `{"message": "the disk is full"}`),
		"status 502":        saying(http.StatusBadGateway, "<html>"),
		"cannot be read":    saying(http.StatusOK, "Welcome to box\n"),
		"over 32 MB":        saying(http.StatusOK, strings.Repeat(" ", maxPageBytes+1)),
		"over 200000 items": saying(http.StatusOK, `{"runs": [`+strings.Repeat("{},", maxPageElements)+"{}]}\n"),
		"cursor of over":    saying(http.StatusOK, `{"cursor": "`+strings.Repeat(`[,\"`, maxPageElements)+"\"}\n"),
	} {
		err := Follow(t.Context(), here, "box", link, func() { t.Errorf("%s: it counts as alive", want) })
		if !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheFleetsCursorHasRoomForManyAsks(t *testing.T) {
	cursor := strings.Repeat(`"0123456789abcdef01234567":"0123456789abcdef012345671234",`, 2000)
	if page, err := decodePage(must(json.Marshal(model.Changes{Cursor: cursor}))); err != nil || page.Cursor != cursor {
		t.Errorf("a cursor of %d bytes gives %v", len(cursor), err)
	}
}

func TestOddItemsAreMendedOrLeftOut(t *testing.T) {
	here := open(t)
	page := `{"runs": [
		{"id": "a", "status": "napping", "title": "` + strings.Repeat("é", maxLineBytes) + `", "created_at": "9999-12-31T23:59:59-23:00"},
		{"id": "-oProxyCommand=x"}, {"id": "a/../b"}, {"id": ""}],
		"calls": [{"key": "1", "run_id": "a", "call": {"input": -5, "output": 9223372036854775807}}]}`
	_ = Follow(t.Context(), here, "box", saying(http.StatusOK, strings.ReplaceAll(page, "\n", "")+"\n"), func() {})

	runs := stateOf(t, here).Runs
	if _, err := json.Marshal(runs); err != nil || len(runs) != 1 {
		t.Fatalf("there are %d runs, whose JSON gives %v", len(runs), err)
	}
	if run := runs[0]; run.Status != model.StatusRunning || len(run.Title) > maxLineBytes || run.Usage.Tokens != (model.Tokens{Output: maxCount}) {
		t.Errorf("the run is %s, with a title of %d bytes and %+v", run.Status, len(run.Title), run.Usage)
	}
}

func TestASilentHostIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const heartbeats, interval = 10, 5 * time.Second
		link := answering(func(req *http.Request) (int, io.Reader) {
			body, host := io.Pipe()
			go func() {
				for range heartbeats {
					<-time.After(interval)
					fmt.Fprintln(host, "{}")
				}
				<-req.Context().Done()
				host.Close()
			}()
			return http.StatusOK, body
		})
		start, pages := time.Now(), 0
		err := Follow(t.Context(), open(t), "box", link, func() { pages++ })
		if waited := time.Since(start); !errors.Is(err, ErrSilent) || pages != heartbeats || waited != heartbeats*interval+silenceLimit {
			t.Errorf("got %v after %d pages and %v", err, pages, waited)
		}
	})
}
