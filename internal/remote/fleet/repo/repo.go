// Package repo names a git repository alike on every machine of a fleet.
package repo

import (
	"net/url"
	"path/filepath"
	"strings"

	"covey/internal/harness"
	"covey/internal/model"
)

// Name returns a remote's host and path, such as example.com/acme/app, or the absolute path of a local one.
// A relative path starts at dir. Neither the name nor an error has the remote's credentials.
func Name(remote, dir string) (string, error) {
	if path, ok := LocalPath(remote, dir); ok {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		return filepath.Clean(strings.TrimSuffix(path, ".git")), nil
	}
	name := harness.RepositoryName(remote)
	if host, path, _ := strings.Cut(name, "/"); host == "" || path == "" || strings.HasPrefix(remote, "-") || strings.Contains(remote, "::") && !strings.Contains(remote, "[") {
		return "", model.Invalid("a repository's URL has no host and path that name it").
			WithFix("Write it like https://example.com/acme/app.git, git@example.com:acme/app.git or /srv/git/app.git.")
	}
	return name, nil
}

// LocalPath returns the absolute path of a remote that is a path or a file URL.
func LocalPath(remote, dir string) (string, bool) {
	if strings.HasPrefix(remote, "file://") {
		parsed, err := url.Parse(remote)
		if err != nil || parsed.Path == "" {
			return "", false
		}
		return filepath.Clean(parsed.Path), true
	}
	// As for git, a colon before the first slash makes it a URL.
	if start, _, _ := strings.Cut(remote, "/"); remote == "" || strings.Contains(start, ":") {
		return "", false
	}
	if filepath.IsAbs(remote) {
		return filepath.Clean(remote), true
	}
	return filepath.Join(dir, remote), true
}
