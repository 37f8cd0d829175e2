package harness

import (
	"slices"
	"testing"

	"covey/internal/model"
)

type named string

func (n named) Info() Info { return Info{Name: string(n)} }

type priced struct{ named }

func (priced) PriceCatalog(model.Env) string { return "" }

func TestLookupByNameAndInterface(t *testing.T) {
	harnesses := []Harness{priced{"a"}, named("b"), priced{"c"}}
	if got, want := All[PriceSource](harnesses), []PriceSource{priced{"a"}, priced{"c"}}; !slices.Equal(got, want) {
		t.Errorf("All = %v, want %v", got, want)
	}
	for name, want := range map[string]PriceSource{"c": priced{"c"}, "b": nil, "d": nil} {
		if got, ok := Find[PriceSource](harnesses, name); got != want || ok != (want != nil) {
			t.Errorf("Find(%q) = %v, %v, want %v", name, got, ok, want)
		}
	}
}
