package harness

import (
	"path/filepath"
	"slices"
	"strings"

	"covey/internal/model"
)

// ShellInput returns the input of a command that is run in dir, which is empty if it is not known.
func ShellInput(command, dir string) *model.ToolInput {
	return &model.ToolInput{Kind: model.ToolShell, Command: command, Dir: knownDir(dir)}
}

// FileInput returns the input of an edit or a read. It makes paths absolute, and drops those that are empty.
// If one cannot be made absolute it has none, since a part of the paths would pass for all of them.
func FileInput(kind model.ToolKind, dir string, paths ...string) *model.ToolInput {
	input := &model.ToolInput{Kind: kind, Dir: knownDir(dir)}
	add := func(path string) {
		if !slices.Contains(input.Paths, path) {
			input.Paths = append(input.Paths, path)
		}
	}
	for _, path := range paths {
		switch {
		case path == "":
			continue
		case !filepath.IsAbs(path) && input.Dir == "":
			return &model.ToolInput{Kind: kind}
		}
		add(AbsolutePath(input.Dir, path))
		if filepath.IsAbs(path) && strings.Contains(path+"/", "/../") {
			add(path) // after a link, the system reads ".." otherwise than a harness that tidies the path
		}
	}
	return input
}

// OtherInput returns the input of a tool that covey knows only by its name.
func OtherInput() *model.ToolInput { return &model.ToolInput{Kind: model.ToolOther} }

func knownDir(dir string) string {
	if filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	return ""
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
