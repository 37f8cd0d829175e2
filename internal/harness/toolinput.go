package harness

import (
	"path/filepath"
	"slices"

	"covey/internal/model"
)

// NewToolInput returns the input of a call that is made in dir, which is empty
// if it is not known. It makes paths absolute, and drops those that are empty.
//
// It returns nil if the call has neither a command nor a path, or if a path
// cannot be resolved: a part of the paths would pass for all of them.
func NewToolInput(command, dir string, paths ...string) *model.ToolInput {
	input := &model.ToolInput{Command: command}
	if filepath.IsAbs(dir) {
		input.Dir = filepath.Clean(dir)
	}
	for _, path := range paths {
		if path == "" {
			continue
		}
		path = AbsolutePath(input.Dir, path)
		if !filepath.IsAbs(path) {
			return nil
		}
		if !slices.Contains(input.Paths, path) {
			input.Paths = append(input.Paths, path)
		}
	}
	if command == "" && len(input.Paths) == 0 {
		return nil
	}
	return input
}

// AbsolutePath resolves a path against dir. It follows no links.
func AbsolutePath(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// ShortPath makes an absolute path relative to dir, if it lies there.
func ShortPath(dir, path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
