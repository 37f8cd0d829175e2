package bridge

import (
	"slices"
	"testing"
)

func TestAnInterruptReachesNativeSubagentsAtWork(t *testing.T) {
	all := []Session{
		{Listing: Listing{ID: "grandchild", ParentID: "waiting", Busy: true}},
		{Listing: Listing{ID: "top", ParentID: "grandchild", Busy: true}}, // a circle
		{Listing: Listing{ID: "waiting", ParentID: "top"}},
		{Listing: Listing{ID: "done", ParentID: "top"}},
		{Listing: Listing{ID: "busy", ParentID: "top", Busy: true}},
		{Listing: Listing{ID: "worker", ParentID: "top", Busy: true, Worker: true}},
		{Listing: Listing{ID: "elsewhere", ParentID: "top", Busy: true}, PID: 2},
		{Listing: Listing{ID: "stranger", Busy: true}},
	}
	var got []string
	for _, s := range workingBelow(all, all[1]) {
		got = append(got, s.ID)
	}
	if want := []string{"waiting", "grandchild", "busy"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
