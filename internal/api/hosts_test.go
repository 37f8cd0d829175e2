package api

import (
	"slices"
	"testing"

	"covey/internal/model"
)

func TestADirectoryInThisHomeIsOneInTheHosts(t *testing.T) {
	for dir, want := range map[string]string{
		"/Users/me/shop": "shop", "/Users/me": ".", "~/shop": "shop", "~": ".", "shop/api": "shop/api",
		"/srv/shop": "/srv/shop", "/Users/mel/shop": "/Users/mel/shop", "": "",
	} {
		if got := dirOnHost(dir, "/Users/me"); got != want {
			t.Errorf("%q becomes %q, want %q", dir, got, want)
		}
	}
}

func TestRankingsAreMergedPlaceByPlace(t *testing.T) {
	ranking := func(ids ...string) (hits []model.SearchHit) {
		for _, id := range ids {
			hits = append(hits, model.SearchHit{RunID: "run", StepID: id})
		}
		return hits
	}
	var got []string
	for _, hit := range interleave([][]model.SearchHit{ranking("a", "b", "c"), nil, ranking("x", "a")}) {
		got = append(got, hit.StepID)
	}
	if want := []string{"a", "x", "b", "c"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
