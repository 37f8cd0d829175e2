package text

import (
	"slices"
	"strings"
)

// FolderNames gives each path a short name: that of its folder, with as many of those above it as tell it from the others.
// The names are not yet safe.
func FolderNames(paths []string) map[string]string {
	unnamed := slices.Compact(slices.Sorted(slices.Values(paths)))
	names := map[string]string{}
	for depth := 1; len(unnamed) > 0; depth++ {
		uses := map[string]int{}
		for _, path := range unnamed {
			parts := strings.Split(path, "/")
			names[path] = strings.Join(parts[max(len(parts)-depth, 0):], "/")
			uses[names[path]]++
		}
		unnamed = slices.DeleteFunc(unnamed, func(path string) bool { return names[path] == path || names[path] != "" && uses[names[path]] == 1 })
	}
	return names
}

// FolderName is the short name of a path that has no others to be told from.
func FolderName(path string) string { return FolderNames([]string{path})[path] }
