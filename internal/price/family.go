package price

import (
	"slices"
	"strconv"
	"strings"

	"covey/internal/model"
)

// splitVersion splits a normalized name into its words and its numbers: "gpt-6-2-sol" is version 6.2 of "gpt-sol".
// A date is neither: it makes the name that of a snapshot.
func splitVersion(name string) (words []string, version []int, isSnapshot bool) {
	const maxVersionDigits = 2
	for part := range strings.SplitSeq(name, "-") {
		number, err := strconv.Atoi(part)
		switch {
		case err != nil:
			words = append(words, part)
		case len(part) > maxVersionDigits || isSnapshot:
			isSnapshot = true
		default:
			version = append(version, number)
		}
	}
	return words, version, isSnapshot
}

// familiesOf returns the families that a model may be of, the closest first. Words are dropped from
// the end, for names such as "claude-opus-6-preview", but a vendor's name alone is not made a family.
func familiesOf(names []string) (families []string) {
	for _, name := range names {
		words, _, _ := splitVersion(name)
		for n := len(words); n > 0 && (n == len(words) || n > 1); n-- {
			families = append(families, strings.Join(words[:n], "-"))
		}
	}
	return families
}

// newestRelative finds the latest version that has a price in the closest family of a model. A free one tells nothing of the next.
func (t *Table) newestRelative(names []string) (name string, found tariff, ok bool) {
	families := familiesOf(names)
	closest := len(families)
	var newest []int
	for _, l := range slices.Backward(t.lists) { // so that on a tie the better source wins
		for candidate, listed := range l.tariffs {
			words, version, isSnapshot := splitVersion(candidate)
			rank := slices.Index(families, strings.Join(words, "-"))
			if rank < 0 || rank > closest || isSnapshot || listed.base == (model.Rates{}) {
				continue
			}
			order := slices.Compare(version, newest)
			if rank < closest || order > 0 || order == 0 && candidate >= name {
				closest, newest = rank, version
				name, found = candidate, listed
			}
		}
	}
	return name, found, name != ""
}
