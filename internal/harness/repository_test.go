package harness

import "testing"

func TestRepositoryName(t *testing.T) {
	for want, remotes := range map[string][]string{
		"example.com/acme/app": {
			"https://example.com/acme/app.git", "https://Example.com/acme/app/", "git@example.com:acme/app.git", "ssh://git@example.com:22/acme/app",
			"https://dev:secret@example.com/acme/app.git", "https://secret@example.com/acme/app?token=secret#secret",
		},
		"/srv/git/app": {"/srv/git/app.git", "file:///srv/git/app"},
		"": {
			"", "../app", "https://dev:sec/ret@example.com/app", "https://dev:1/secret@example.com/app", "https://sec#ret@example.com/app",
			"dev:secret@example.com:acme/app",
		},
	} {
		for _, remote := range remotes {
			if got := RepositoryName(remote); got != want {
				t.Errorf("RepositoryName(%q) = %q, want %q", remote, got, want)
			}
		}
	}
}
