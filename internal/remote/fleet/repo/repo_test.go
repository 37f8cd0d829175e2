package repo

import (
	"strings"
	"testing"
)

func TestName(t *testing.T) {
	for remote, want := range map[string]string{
		"https://me:secret@Example.com/acme/app.git":    "example.com/acme/app",
		"https://example.com/acme/app.git/?key=secret":  "example.com/acme/app",
		"git@example.com:acme/app.git":                  "example.com/acme/app",
		"ssh://git@example.com:2222/acme/app":           "example.com/acme/app",
		"/no/such/app.git/":                             "/no/such/app",
		"/no/such/app/.git":                             "/no/such/app",
		"file:///no/such/app.git":                       "/no/such/app",
		"../app.git":                                    "/no/such/app",
		"":                                              "",
		"https://example.com/":                          "",
		"https://me:sec/ret-secret@example.com/app.git": "",
		"ext::sh -c secret":                             "",
	} {
		got, err := Name(remote, "/no/such/checkout")
		if got != want || (err != nil) != (want == "") || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("Name(%q) = %q, %v; want %q", remote, got, err, want)
		}
	}
}
