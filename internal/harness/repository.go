package harness

import (
	"net/url"
	"path"
	"strings"
)

// RepositoryName reduces the URL of a git remote to its host and path, such as
// example.com/acme/app, which are the same by HTTPS and by SSH. It leaves out
// credentials, and is "" for a URL in which they cannot be told from the rest.
func RepositoryName(remote string) string {
	host, place, hasColon := strings.Cut(remote, ":")
	if hasColon && !strings.HasPrefix(place, "//") { // as scp writes it
		remote = "ssh://" + host + "/" + place
	}
	parsed, err := url.Parse(remote)
	if err != nil || strings.Contains(parsed.Path, "@") || !strings.HasPrefix(parsed.Path, "/") {
		return ""
	}
	return strings.ToLower(parsed.Hostname()) + strings.TrimSuffix(path.Clean(parsed.Path), ".git")
}
