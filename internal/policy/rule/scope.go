package rule

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"covey/internal/model"
)

// Scope is where a run works. Its paths are absolute, and Dir and Root go through no link.
type Scope struct {
	// Dir is the run's own folder.
	Dir string
	// Root is what relative patterns start from: the top of Dir's checkout, or else Dir.
	Root string
	Home string
	// SettingsNames and SettingsPaths are the files and folders of covey and the harnesses: by their name anywhere, and by their path.
	SettingsNames, SettingsPaths []string
	// Readlink returns the target of a link, and "" for anything else, even if it does not exist.
	Readlink func(path string) (string, error)
}

// These end a sentence about a path.
var (
	errOutside    = errors.New("is outside the run's folder")
	errProtected  = errors.New("is among the settings of git, covey or another tool")
	errUnresolved = errors.New("leads where covey cannot follow")
)

// selfRunning are files and folders whose content runs without anyone asking for it.
var selfRunning = []string{".git", ".githooks", ".gitmodules", ".husky", ".envrc", ".vscode"}

// join leaves ".." as it is, since its meaning depends on links.
func join(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

func (s Scope) resolve(path string) (string, error) {
	if resolved, ok := model.FollowLinks(path, s.Readlink); ok {
		return resolved, nil
	}
	return "", errUnresolved
}

// resolveOrKeep is for the user's own paths, which stand as written if they cannot be followed.
func (s Scope) resolveOrKeep(path string) string {
	if resolved, err := s.resolve(path); err == nil {
		return resolved
	}
	return path
}

// within returns a path relative to a folder, if it is that folder or lies in it.
func within(folder, path string) (string, bool) {
	relative, err := filepath.Rel(folder, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

// withinAnyCase is for what must hold on a file system that ignores case.
func withinAnyCase(folder, path string) (string, bool) {
	return within(strings.ToLower(folder), strings.ToLower(path))
}

// holds reports whether a resolved path is in the run's folder.
func (s Scope) holds(resolved string) bool {
	_, ok := within(s.Dir, resolved)
	return ok
}

// protects reports whether a change to a path could widen what agents may do, or run code unasked.
// A folder that holds the run's own does not count: worktrees are in covey's, and may be in a harness's.
func (s Scope) protects(written, resolved string) bool {
	names := slices.Concat(selfRunning, s.SettingsNames)
	for _, path := range []string{filepath.Clean(written), resolved} {
		if relative, ok := withinAnyCase(s.Dir, path); ok {
			path = relative
		} else if path != resolved {
			continue
		}
		enclosed := "/" + strings.ToLower(path) + "/"
		if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(enclosed, "/"+name+"/") }) {
			return true
		}
	}

	places := slices.Clone(s.SettingsPaths)
	for _, name := range names {
		places = append(places, filepath.Join(s.Root, name)) // it may be a link to a plain name
	}
	if relative, ok := within(s.resolveOrKeep(s.Home), resolved); ok && relative != "." && relative[0] == '.' {
		hidden, _, _ := strings.Cut(relative, "/")
		places = append(places, filepath.Join(s.Home, hidden))
	}
	return slices.ContainsFunc(places, func(place string) bool {
		place = s.resolveOrKeep(place)
		_, hasPath := withinAnyCase(place, resolved)
		_, hasDir := within(place, s.Dir)
		isOwn := hasDir && s.holds(resolved)
		return hasPath && !isOwn
	})
}
