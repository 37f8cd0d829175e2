package cli

import (
	"fmt"
	"strings"
	"testing"
)

func TestJoiningAFleetChecksItsFlags(t *testing.T) {
	repos := []string{"git@example.com:acme/app.git"}
	for want, flags := range map[string]joinFlags{
		"<nil>":                    {repos: repos, slots: 1, name: "böx-1.example.com"},
		"no repository is named":   {slots: 1, name: "box"},
		"0 slots can take no task": {repos: repos, name: "box"},
		"cannot name a machine":    {repos: repos, slots: 1, name: "my\nbox"},
		"has no host and path":     {repos: []string{"https://example.com"}, slots: 1, name: "box"},
	} {
		if got := fmt.Sprint(flags.validate()); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
