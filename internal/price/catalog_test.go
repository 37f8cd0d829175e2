package price

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"covey/internal/model"
)

const testCatalog = `{
	"anthropic": {"id": "anthropic", "models": {
		"claude-opus-5-6": {"cost": {"input": 1, "output": 7}},
		"claude-opus-7": {"cost": {"input": 3, "output": 9, "cache_read": 0.3, "cache_write": 4},
			"experimental": {"modes": {"fast": {"cost": {"input": 9, "output": 27}}}}}}},
	"openai": {"models": {
		"gpt-9-sol": {"cost": {"input": 1, "output": 2, "tiers": [
			{"input": 4, "output": 8, "tier": {"type": "context", "size": 2000000}},
			{"input": 2, "output": 4, "tier": {"type": "context", "size": 1000000}}]}},
		"gpt-image": {}, "absurd": {"cost": {"input": -1, "output": 1e300}}}},
	"reseller": {"models": {
		"claude-opus-7": {"cost": {"input": 5, "output": 11}},
		"maker\/rare-1": {"cost": {"input": 1, "output": 13}}}},
	"subscription": {"models": {"claude-opus-7": {"cost": {"input": 0, "output": 0}}}}
}`

func writeCatalog(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestCatalogStandsBetweenTheHarnessAndTheBuiltInPrices(t *testing.T) {
	catalog, err := parseCatalog([]byte("\ufeff" + strings.ReplaceAll(testCatalog, "\n", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	table := New(nil, catalog)
	for id, perMillionOutput := range map[string]float64{
		"claude-opus-5-6": 7, "claude-opus-5-5": 20, "claude-opus-7-20270101": 9, "reseller/claude-opus-7": 11,
		"subscription/claude-opus-7": 9, "reseller/maker/rare-1": 13,
	} {
		wantCost(t, table, call(id, 0, 1_000_000, 0, 0), perMillionOutput)
	}
	for _, id := range []string{"gpt-image", "absurd", "rare-1"} {
		if got := table.Describe(id); got.Source != model.PriceNone {
			t.Errorf("%s has a price: %+v", id, got)
		}
	}
	wantCost(t, table, call("gpt-9-sol", 0, 0, 1_000_000, 0), 1)
	wantCost(t, table, call("gpt-9-sol", 2_000_000, 0, 0, 0), 4)
	wantCost(t, table, call("gpt-9-sol", 3_000_000, 0, 0, 0), 12)

	c := call("claude-opus-7", 0, 0, 0, 2_000_000)
	c.CacheWrite1h = 1_000_000
	wantCost(t, table, c, 4+6)
	c.Fast = true
	wantCost(t, table, c, 30)
	c.ReportedCost = model.Dollar
	wantCost(t, table, c, 1)
	if got := table.Describe("claude-opus-9").EstimatedFrom; got != "claude-opus-7" {
		t.Errorf("claude-opus-9 is estimated from %q", got)
	}
}

func TestCatalogFilesAreReadAgainWhenTheyChange(t *testing.T) {
	fetched, cached := filepath.Join(t.TempDir(), "fetched"), filepath.Join(t.TempDir(), "cached")
	files := NewCatalogFiles(fetched, cached)
	expect := func(source model.PriceSource, output float64) string {
		t.Helper()
		table := New(nil, files.Load()...)
		if got := table.Describe("claude-opus-5-6"); got.Source != source || got.Rates.Output != model.Dollars(output) {
			t.Errorf("the price is %+v from %s, want $%v from %s", got.Rates, got.Source, output, source)
		}
		return table.Fingerprint()
	}
	builtInOnly := expect(model.PriceBuiltIn, 20)
	writeCatalog(t, cached, testCatalog)
	first := expect(model.PriceCached, 7)
	writeCatalog(t, cached, strings.Replace(testCatalog, `"id"`, `"name"`, 1))
	if second := expect(model.PriceCached, 7); first == builtInOnly || second != first {
		t.Errorf("the fingerprints are %s, %s and %s: only prices may change one", builtInOnly, first, second)
	}

	writeCatalog(t, cached, testCatalog[:100])
	expect(model.PriceCached, 7)
	if tables := files.Tables(); len(tables) != 2 || !strings.Contains(tables[0].Problem, "cut short") {
		t.Errorf("the tables are %+v", tables)
	}
	writeCatalog(t, fetched, strings.Replace(testCatalog, `"output": 7`, `"output": 8`, 1))
	expect(model.PriceFetched, 8)
}

func TestAFailedFetchKeepsTheLastCatalog(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, found := map[string]string{"/good": testCatalog, "/portal": "<html>Sign in</html>", "/other": `{"a": 1}`}[r.URL.Path]
		if !found {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write([]byte(body))
	}))
	defer server.Close()
	files := NewCatalogFiles(filepath.Join(t.TempDir(), "models.json"))
	if err := files.Fetch(t.Context(), server.URL+"/good", nil); err != nil {
		t.Fatal(err)
	}
	for path, cause := range map[string]string{"/portal": "not JSON", "/other": "no prices in the form", "/gone?key=secret": "404"} {
		err := model.AsError(files.Fetch(t.Context(), server.URL+path, nil))
		if !strings.Contains(err.Message, cause) || strings.Contains(err.Message, "secret") || err.Fix == "" {
			t.Errorf("%s: %+v", path, err)
		}
		wantCost(t, New(nil, files.Load()...), call("claude-opus-7", 0, 1_000_000, 0, 0), 9)
	}
}
