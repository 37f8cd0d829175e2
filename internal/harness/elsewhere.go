package harness

import (
	"path/filepath"
	"slices"
	"strings"

	"covey/internal/model"
)

// CaveatBackground is that of a command which goes on after its call has returned.
const CaveatBackground = "runs in the background"

// Locate has an ask say where its call acts, unless that is the run's own folder or its summary says so.
// It follows links, since a name inside the folder may lead out of it.
func Locate(ask model.Ask, own string) model.Ask {
	input := ask.Input
	own = followLinks(own)
	switch {
	case input == nil:
	case input.Kind == model.ToolShell && input.Dir == "":
		input.Elsewhere = "in an unknown folder"
	case input.Kind == model.ToolShell && followLinks(input.Dir) != own:
		input.Elsewhere = "in " + followLinks(input.Dir)
	default:
		var outside []string
		for _, path := range input.Paths {
			path = followLinks(path)
			if filepath.IsAbs(ShortPath(own, path)) && !strings.Contains(ask.Summary, path) && !slices.Contains(outside, path) {
				outside = append(outside, path)
			}
		}
		if len(outside) > 0 {
			input.Elsewhere = "at " + strings.Join(outside, ", ")
		}
	}
	return ask
}

// followLinks resolves as much of a path as exists.
func followLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(followLinks(parent), filepath.Base(path))
	}
	return path
}
