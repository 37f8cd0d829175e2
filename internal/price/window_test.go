package price

import "testing"

func TestAWindowIsACatalogsOrUnknown(t *testing.T) {
	catalog, err := parseCatalog([]byte(`{
		"anthropic": {"models": {"claude-big-1": {"cost": {"input": 1, "output": 2}, "limit": {"context": 200000, "output": 8000}}}},
		"plan": {"models": {"claude-big-1": {"limit": {"context": 128000}}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	for id, want := range map[string]int64{"claude-big-1": 200_000, "plan/claude-big-1": 128_000, "claude-big-2": 0} {
		if got := New(nil, catalog).Window(id); got != want {
			t.Errorf("%s has a window of %d, want %d", id, got, want)
		}
	}
}
