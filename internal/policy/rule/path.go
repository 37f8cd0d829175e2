package rule

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"covey/internal/model"
)

// pathPattern is a rule's pattern, as a folder and a glob for what lies in that.
type pathPattern struct {
	folder, glob string
	// isRelative says that it starts from the root of the run's checkout.
	isRelative bool
}

const (
	maxGlobSize    = 4096
	maxGlobChoices = 1000
)

// isTooComplex bounds the work of a match, which tries every combination of a pattern's braces.
func isTooComplex(match string) bool {
	if len(match) > maxGlobSize {
		return true
	}
	choices := 1
	for _, braced := range strings.Split(match, "{")[1:] {
		choices *= 1 + strings.Count(braced, ",")
		if choices > maxGlobChoices {
			return true
		}
	}
	return false
}

// isPathPattern refuses what no path would match, though it seems to name some.
func isPathPattern(match string) bool {
	first, _, hasFolder := strings.Cut(strings.TrimPrefix(match, "{"), "/")
	isInHome, isInBraces := first == "~" && hasFolder, strings.HasPrefix(match, "{")
	switch {
	case match == ".", strings.HasPrefix(first, "$"), strings.HasPrefix(first, "~") && !isInHome:
		return false
	case isInBraces && (isInHome || first == ""):
		return false
	}
	return doublestar.ValidatePattern(match) && !slices.Contains(strings.Split(match, "/"), "..")
}

func (s Scope) pathPattern(match string) pathPattern {
	if strings.HasSuffix(match, "/") {
		match += "**"
	}
	folder, glob := doublestar.SplitPattern(match)
	if inHome, ok := strings.CutPrefix(folder+"/", "~/"); ok {
		return pathPattern{filepath.Join(s.Home, inHome), glob, false}
	}
	return pathPattern{filepath.Clean(join(s.Root, folder)), glob, !filepath.IsAbs(folder)}
}

// allowPaths allows a call if some rule allows each of its paths.
func (s Scope) allowPaths(allowances []model.Rule, call model.ToolInput) model.Ruling {
	if len(call.Paths) == 0 {
		return open("its path is not known")
	}
	var used []model.Rule
	for _, path := range call.Paths {
		resolved, err := s.resolve(path)
		if err == nil && call.Kind == model.ToolEdit && s.protects(path, resolved) {
			err = errProtected
		}
		if err != nil {
			return open(fmt.Sprintf("%s %v", quote(path), err))
		}
		i := slices.IndexFunc(allowances, func(r model.Rule) bool { return s.allows(r, resolved) })
		switch {
		case i >= 0:
			used = append(used, allowances[i])
		case s.holds(resolved):
			return open("")
		default:
			return open(fmt.Sprintf("%s %v", quote(resolved), errOutside))
		}
	}
	return allowed(used)
}

// allows reports whether an allowance covers a resolved path. Only one that names its folder in full reaches outside the run's.
func (s Scope) allows(allowance model.Rule, resolved string) bool {
	p := s.pathPattern(allowance.Match)
	if !p.isRelative {
		p.folder = s.resolveOrKeep(p.folder)
	}
	relative, ok := within(p.folder, resolved)
	return ok && (!p.isRelative || s.holds(resolved)) && doublestar.MatchUnvalidated(p.glob, relative)
}

// denyPaths denies a call if any of its paths is denied.
func (s Scope) denyPaths(denials []model.Rule, paths []string) model.Ruling {
	ruling := open("")
	if len(paths) == 0 {
		ruling = unsure(denials[0], "its path is not known")
	}
	for _, path := range paths {
		resolved, err := s.resolve(path)
		if err != nil {
			resolved, ruling = path, unsure(denials[0], fmt.Sprintf("%s %v", quote(path), err))
		}
		for _, rule := range denials {
			if s.denies(rule, path, resolved) {
				return denied(rule)
			}
			if _, ok := withinAnyCase(resolved, s.resolveOrKeep(s.pathPattern(rule.Match).folder)); ok {
				ruling = unsure(rule, quote(path)+" is a folder with such files in it")
			}
		}
	}
	return ruling
}

// denies reports whether a denial covers a path: as it is written or where it leads, and in any case.
func (s Scope) denies(denial model.Rule, written, resolved string) bool {
	p := s.pathPattern(denial.Match)
	glob := strings.ToLower(p.glob)
	folders := []string{p.folder, s.resolveOrKeep(p.folder)}
	lastLink := filepath.Join(s.resolveOrKeep(filepath.Dir(written)), filepath.Base(written))
	for _, path := range []string{filepath.Clean(written), lastLink, resolved} {
		for _, folder := range folders {
			if _, inRoot := within(s.Root, resolved); !inRoot && strings.HasPrefix(denial.Match, "**/") {
				folder = "/" // it means such a file anywhere
			}
			// What is denied of a folder is denied of all in it.
			relative, ok := withinAnyCase(folder, path)
			if ok && (doublestar.MatchUnvalidated(glob, relative) || doublestar.MatchUnvalidated(glob+"/**", relative)) {
				return true
			}
		}
	}
	return false
}
