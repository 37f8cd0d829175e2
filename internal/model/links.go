package model

import (
	"path/filepath"
	"strings"
)

// FollowLinks resolves an absolute path as the system does, even to what is yet to be made, and reports whether it could.
// readlink returns the target of a link, and "" for anything else, even if it does not exist.
func FollowLinks(path string, readlink func(string) (string, error)) (resolved string, ok bool) {
	const maxLinks, maxElements = 40, 256
	resolved, rest, links := "/", strings.Split(path, "/"), 0
	if len(rest) > maxElements || !filepath.IsAbs(path) {
		return "", false
	}
	for len(rest) > 0 {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		target, err := readlink(next)
		switch {
		case err != nil, links > maxLinks, next == "/proc", next == "/dev/fd": // each process sees its own there
			return "", false
		case target == "":
			resolved = next
			continue
		case filepath.IsAbs(target):
			resolved = "/"
		}
		links++
		rest = append(strings.Split(target, "/"), rest...)
	}
	return resolved, true
}
