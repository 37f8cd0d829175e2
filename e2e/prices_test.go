package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// loopUntilStopped runs a worker that never ends by itself under a limit of $0.50, and returns what it has used.
// The stop has to come within a few calls, so its tests are not parallel.
func loopUntilStopped(t *testing.T, m *rigtest.Machine, task string, flags ...string) model.Run {
	t.Helper()
	m.Model.Loop(task, scripted.Shell("true").Using(scripted.Usage{Input: 20_000, Output: 5000}))
	args := slices.Concat([]string{"run", "--json", "--permissions", "allow", "--max-cost", "0.5"}, flags, []string{task})
	worker := decode[model.Batch](t, m.Covey(args...), 1).Workers[0]
	expectRun(t, worker, model.StatusFailed, "tree cost limit")

	used := worker.Usage
	perCall := used.Spent() / model.USD(max(used.Calls, 1))
	if limit := model.Dollars(0.5); used.Spent() <= limit || used.Spent() > limit+3*perCall || used.UncostedCalls() > 0 || len(worker.Warnings) > 0 {
		t.Errorf("it was stopped at %+v, with the warnings %q", used, worker.Warnings)
	}
	return worker
}

func TestCostLimitHoldsOnTheDefaultModel(t *testing.T) {
	rigtest.Each(t, rig.Versions, func(t *testing.T, m *rigtest.Machine, _ rig.Harness) {
		loopUntilStopped(t, m, "go in circles")
	})
}

func TestAModelThatIsNewToCoveyIsEstimatedAndLimited(t *testing.T) {
	m := rigtest.New(t, rig.Claude)
	worker := loopUntilStopped(t, m, "go in circles", "--model", "claude-opus-9")
	expectRun(t, worker, model.StatusFailed, "spent ~$")

	// Claude Code has only a guess at its price too, which must not pass for a figure.
	m.Model.Script("be brief", scripted.Say("Done."))
	expect(t, m.Covey("run", "--model", "claude-opus-9", "be brief"), 0)
	if total := query[model.UsageReport](t, m, "usage").Total; total.CostUSD > 0 || total.EstimatedCalls != total.Calls {
		t.Errorf("the total is %+v", total)
	}
	expect(t, m.Covey("prices"), 0, "claude-opus-9", "~20", "estimated as claude-opus-5-6", "covey prices update")
}

func TestPricesComeFromATableOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	const table = `{"anthropic": {"models": {"claude-opus-9": {"cost": {"input": 0, "output": %d}}}}}`
	var downloads atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		fmt.Fprintf(w, table, 40)
	}))
	defer server.Close()
	m := rigtest.New(t)
	m.InstallCovey()
	cache := filepath.Join(m.Home, "elsewhere")
	m.Env = m.Env.With("XDG_CACHE_HOME", cache)
	m.WriteFile(m.SettingsFile(), fmt.Sprintf(`{"prices_url": %q}`, server.URL))
	m.WriteFile(filepath.Join(m.ClaudeProjects(), "app", "s.jsonl"), `{"type":"assistant","uuid":"u","sessionId":"s","timestamp":"2026-03-01T12:00:00Z",`+
		`"message":{"id":"msg_1","model":"claude-opus-9","stop_reason":"end_turn","content":[],"usage":{"output_tokens":1000000}}}`+"\n")
	costs := func(source model.PriceSource, dollars float64, args ...string) {
		t.Helper()
		listed := query[model.PriceList](t, m, append([]string{"prices"}, args...)...).Models
		total := query[model.UsageReport](t, m, "usage").Total
		if len(listed) != 1 || listed[0].Source != source || total.Spent() != model.Dollars(dollars) || listed[0].Usage != total {
			t.Errorf("want $%v from %s, got %+v and %+v", dollars, source, listed, total)
		}
	}

	costs(model.PriceEstimate, 20)
	expect(t, m.Covey("doctor"), 0, "built-in table", "estimated: claude-opus-9 as claude-opus-5-6", "covey prices update")
	expect(t, m.Covey("usage", "--csv"), 0, ",20,1,false")
	m.WriteFile(filepath.Join(cache, "opencode/models.json"), "{")
	expect(t, m.Covey("doctor"), 0, "models.json cannot be used")
	m.WriteFile(filepath.Join(cache, "opencode/models.json"), fmt.Sprintf(table, 30))
	costs(model.PriceCached, 30)
	costs(model.PriceFetched, 40, "update")
	expect(t, m.Covey("daemon", "stop"), 0)
	costs(model.PriceFetched, 40)
	if downloads.Load() != 1 {
		t.Errorf("the table was fetched %d times", downloads.Load())
	}

	dashboard := m.Terminal(100, 24, "covey")
	dashboard.WaitFor("today")
	dashboard.Press("p")
	contains(t, dashboard.WaitFor("fetched table"), "claude-opus-9", "$40.00")
	dashboard.Press("u", "y")
	dashboard.WaitFor("The prices are updated")
	if downloads.Load() != 2 {
		t.Errorf("with the dashboard's, there were %d downloads", downloads.Load())
	}

	server.Close()
	expect(t, m.Covey("prices", "update"), 1, "no prices came from "+server.URL, "as they were")
	m.WriteFile(m.SettingsFile(), `{"prices": {"claude-opus-9": {"input": 0, "output": 50}}}`)
	costs(model.PriceUser, 50)
}
