package model_test

import (
	"testing"

	"covey/internal/model"
)

func TestAListedSizeGivesWayToWhatIsKnown(t *testing.T) {
	const listed = 200
	for fill, want := range map[model.ContextFill]int64{{Used: 50}: listed, {Used: 50, Size: 1000}: 1000, {Used: 300}: 0, {Used: 300, Size: listed}: 0} {
		if got := fill.OrListed(listed).Size; got != want {
			t.Errorf("%+v gets the size %d, want %d", fill, got, want)
		}
	}
}
