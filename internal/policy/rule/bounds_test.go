package rule

import (
	"strings"
	"testing"

	"covey/internal/model"
)

func TestAPatternOfPathsIsBounded(t *testing.T) {
	for match, isRefused := range map[string]bool{
		"{src,lib}/**/*.{go,ts,tsx}":                                false,
		strings.Repeat("{a,a}", 9):                                  false,
		strings.Repeat("{a,a}", 100):                                true,
		strings.Repeat("{", 400_000) + strings.Repeat("}", 400_000): true,
	} {
		if err := Check(model.Rule{Tool: model.ToolEdit, Decision: model.PolicyDeny, Match: match}); (err != nil) != isRefused {
			t.Errorf("%.40q: got %v, want refused = %t", match, err, isRefused)
		}
	}
}
