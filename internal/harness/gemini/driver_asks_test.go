package gemini

import "testing"

func TestACommandsFolderIsKnownOnlyBeyondDoubt(t *testing.T) {
	for explanation, want := range map[string]string{
		"[current working directory /app] (list [all])": "/app",
		"[in sub] (why) [background]":                   "/app/sub",
		"[in /etc]":                                     "/etc",
		"[in sub] (/../../etc] (why)":                   "",
		"":                                              "",
	} {
		if got := commandInput("ls", explanation, "/app").Dir; got != want {
			t.Errorf("%q is read as %q, want %q", explanation, got, want)
		}
	}
}
