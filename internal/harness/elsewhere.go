package harness

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/sys/safefile"
)

// CaveatBackground is that of a command which goes on after its call has returned.
const CaveatBackground = "runs in the background"

// Locate has an ask say where its call acts, unless that is the run's own folder or its summary says so.
// It follows links, since a name inside the folder may lead out of it.
func Locate(ask model.Ask, own string) model.Ask {
	own = cmp.Or(followLinks(own), own)
	switch input := ask.Input; {
	case input == nil:
	case input.Kind == model.ToolShell:
		if dir := cmp.Or(followLinks(input.Dir), "an unknown folder"); dir != own {
			input.Elsewhere = "in " + dir
		}
	default:
		if places := unnamedPlaces(ask, own); len(places) > 0 {
			input.Elsewhere = "at " + strings.Join(places, ", ")
		}
	}
	return ask
}

// unnamedPlaces returns where an ask's paths lead outside a folder, less those that its summary names.
func unnamedPlaces(ask model.Ask, own string) (places []string) {
	// Only a whole word names a path: lib/etc/hosts looks harmless, also when lib is a link to the root.
	named := strings.Fields(strings.ReplaceAll(ask.Summary, ", ", " "))
	for _, path := range ask.Input.Paths {
		place := followLinks(path)
		if place == "" {
			places = append(places, "an unknown place")
		} else if filepath.IsAbs(ShortPath(own, place)) && !slices.Contains(named, place) {
			places = append(places, place)
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// followLinks returns where a path leads, or "" if that cannot be told.
func followLinks(path string) string {
	resolved, _ := model.FollowLinks(path, safefile.LinkTarget)
	return resolved
}
