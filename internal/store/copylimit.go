package store

import (
	"fmt"

	"covey/internal/model"
)

// MaxCopies bounds the runs, asks and teams of one host, taken together.
const MaxCopies = 1_000_000

// ErrTooManyCopies refuses a page of a host whose copy is past MaxCopies.
var ErrTooManyCopies = fmt.Errorf("it has over %d runs, asks and teams", MaxCopies)

// copyLimit holds each host's copy to a number of items. Counting them is slow, so it counts
// only when a host has sent as many as there was room for.
type copyLimit struct {
	max  int
	room map[string]int
}

func newCopyLimit(items int) copyLimit { return copyLimit{max: items, room: map[string]int{}} }

// admits reports whether a host's copy is within the limit before a page.
func (l copyLimit) admits(tx *Tx, host string, page model.Changes) bool {
	if l.room[host] <= 0 {
		const ofHost = ` WHERE ` + isCopy + ` AND host = ?1)`
		var count int
		tx.get(only(&count), `SELECT (SELECT count(*) FROM runs`+ofHost+` + (SELECT count(*) FROM asks`+ofHost+` + (SELECT count(*) FROM teams`+ofHost, host)
		if count > l.max {
			return false
		}
		l.room[host] = l.max - count
	}
	l.room[host] -= len(page.Runs) + len(page.Parents) + len(page.Asks) + len(page.Teams)
	return true
}
