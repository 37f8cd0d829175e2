package common

import (
	"strings"
	"testing"
)

func TestCatalogTellsAMissingLoginFromAnUnknownModel(t *testing.T) {
	available := Catalog{Models: []string{"acme/large", "router/acme/small"}}
	for name, want := range map[string]string{
		"":                  "",
		"router/acme/small": "",
		"acme/small":        "has no model",
		"nonsense":          "such as acme/large",
		"other/large":       "Run `opencode auth login`",
	} {
		var got string
		if err := available.Check(name); err != nil {
			got = AsFault(err).Reason
		}
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%q gave %q, want %q", name, got, want)
		}
	}
}
