package jsonedit_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"covey/internal/sys/jsonedit"
)

func updated(t *testing.T, list string, value any) string {
	t.Helper()
	const start, end = "{\n  \"k\": ", "\n}"
	doc, err := jsonedit.Parse([]byte(start + list + end))
	if err != nil {
		t.Fatal(err)
	}
	doc.Root().Set("k", value)
	return strings.TrimSuffix(strings.TrimPrefix(string(doc.Bytes()), start), end)
}

func TestAListKeepsItsCommentsAndLayout(t *testing.T) {
	const lines = "[\n\t\"a\", // A\n\t// B\n\t\"b\" // b\n  ]"
	for _, c := range []struct{ list, wanted, want string }{
		{`["a", "b"]`, "a b c", `["a", "b", "c"]`},
		{`["a", "b"]`, "c a b", `["c", "a", "b"]`},
		{`["a", "b",]`, "b c", `["b", "c",]`},
		{`["a", "b"]`, "b a", `["b", "a"]`},
		{`["\u0061" /* A */]`, "a b", `["\u0061" /* A */, "b"]`},
		{lines, "a b c", "[\n\t\"a\", // A\n\t// B\n\t\"b\", // b\n\t\"c\"\n  ]"},
		{lines, "a c b", "[\n\t\"a\", // A\n\t\"c\",\n\t// B\n\t\"b\" // b\n  ]"},
		{lines, "a", "[\n\t\"a\" // A\n\t// B\n\t// b\n  ]"},
		{lines, "b", "[\n\t// A\n\t// B\n\t\"b\" // b\n  ]"},
	} {
		if got := updated(t, c.list, strings.Fields(c.wanted)); got != c.want {
			t.Errorf("%s as %s is\n%s\nwant\n%s", c.list, c.wanted, got, c.want)
		}
	}
}

func TestAnyUpdateOfAListIsExactAndLosesNoComment(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var comments []string
		gap := func() string {
			form := []string{"", " ", "\n  ", "\r\n", " // %s\n", " // %s\r\n  ", "/* %s */", "/* %s\n */ "}[random.IntN(8)]
			if !strings.Contains(form, "%s") {
				return form
			}
			comments = append(comments, fmt.Sprintf("<%d>", len(comments)))
			return fmt.Sprintf(form, comments[len(comments)-1])
		}
		var elements []string
		for range random.IntN(4) {
			elements = append(elements, fmt.Sprint(gap(), random.IntN(5), gap()))
		}
		if len(elements) == 0 || random.IntN(2) == 0 {
			elements = append(elements, gap())
		}
		list, wanted := "["+strings.Join(elements, ",")+"]", random.Perm(5)[:random.IntN(5)]

		got := updated(t, list, wanted)
		var values []int
		plain, err := hujson.Standardize([]byte(got))
		isLost := func(comment string) bool { return strings.Count(got, comment) != 1 }
		if err != nil || json.Unmarshal(plain, &values) != nil || !slices.Equal(values, wanted) || slices.ContainsFunc(comments, isLost) {
			t.Fatalf("%q as %v is %q", list, wanted, got)
		}
	}
}
