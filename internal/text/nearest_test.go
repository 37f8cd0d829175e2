package text

import "testing"

func TestNearest(t *testing.T) {
	candidates := []string{"max_workers", "max_tokens", "max_total_tokens", "timeout", "reviewer", "ask"}
	for word, want := range map[string]string{
		"max_token":       "max_tokens",
		"maxWorkers":      "max_workers",
		"MAX-TOKENS":      "max_tokens",
		"tiemout":         "timeout",
		"tokens":          "max_tokens",
		"timeout_seconds": "timeout",
		"review":          "reviewer",
		"aks":             "ask",
		"banana":          "",
		"a":               "",
		"":                "",
	} {
		if got, ok := Nearest(word, candidates); got != want || ok != (want != "") {
			t.Errorf("Nearest(%q) = %q, %v; want %q", word, got, ok, want)
		}
	}
}
