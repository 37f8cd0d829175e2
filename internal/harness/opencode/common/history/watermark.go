package history

import (
	"context"
	"fmt"
	"math"

	"covey/internal/harness/opencode/common/database"
	"covey/internal/harness/opencode/common/record"
)

// watermark says how far a table had grown. SQLite gives a new row the number after
// the highest, so it reuses those of the newest rows once they are deleted. A
// watermark therefore names the newest row and ever older ones: all that was added
// since lies above the first of them that is still in its place.
type watermark []checkpoint

// checkpoint is a row's number and the checksum of its id.
type checkpoint [2]int64

func (m watermark) top() int64 {
	if len(m) == 0 {
		return 0
	}
	return m[0][0]
}

type numberedRow struct {
	number int64
	id     string
}

func (r *numberedRow) fields() []any { return []any{&r.number, &r.id} }

// checkpointAt returns the newest row of a table that is not above a number.
func checkpointAt(ctx context.Context, db *database.DB, table string, limit int64) (checkpoint, error) {
	r, err := database.First(database.Query(ctx, db, (*numberedRow).fields,
		fmt.Sprintf(`SELECT rowid, ifnull(id, '') FROM %s WHERE rowid <= ? ORDER BY rowid DESC LIMIT 1`, table), limit))
	return checkpoint{r.number, int64(record.Checksum(0, r.id))}, err
}

func watermarkOf(ctx context.Context, db *database.DB, table string) (m watermark, err error) {
	const spread = 4
	for limit, gap := int64(math.MaxInt64), int64(1); limit > 0; gap *= spread {
		l, err := checkpointAt(ctx, db, table, limit)
		if err != nil || l[0] == 0 {
			return m, err
		}
		m = append(m, l)
		limit = max(l[0]-gap, min(l[0]-1, 1)) // it ends with the first row
	}
	return m, nil
}

// intact returns the part of a watermark that still holds.
func intact(ctx context.Context, db *database.DB, table string, m watermark) (watermark, error) {
	for ; len(m) > 0; m = m[1:] {
		if l, err := checkpointAt(ctx, db, table, m.top()); err != nil || l == m[0] {
			return m, err
		}
	}
	return nil, nil
}
