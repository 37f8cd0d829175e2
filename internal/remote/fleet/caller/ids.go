package caller

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"

	"covey/internal/remote/fleet/batch"
)

// The id of a task or an ask is a hash, so that short ids differ, followed by its batch's, so that no table is needed to find it.
const hashLength, batchIDLength = 8, 16

func idWithin(batchID, name string) string {
	sum := sha256.Sum256([]byte(batchID + "/" + name))
	return fmt.Sprintf("%x%s", sum[:hashLength/2], batchID)
}

func taskID(batchID string, task int) string {
	number := strconv.Itoa(task)
	return idWithin(batchID, number) + number
}

// askID differs from the ask's id on its machine, whose runs may be in the same store.
func askID(batchID string, ask batch.Ask) string { return idWithin(batchID, ask.Ask.ID) }

// sequelID is that of the batch that resumes another. Since Temporal takes an id once, no two callers can both queue the same tasks.
func sequelID(batchID string) string {
	sum := sha256.Sum256([]byte(batchID + "/sequel"))
	return fmt.Sprintf("%x", sum[:batchIDLength/2])
}

// parseID returns the batch of any id, and the task of a task's.
func parseID(id string) (batchID string, task int) {
	if len(id) < hashLength+batchIDLength {
		return id, 0
	}
	task, _ = strconv.Atoi(id[hashLength+batchIDLength:]) // an ask's has none
	return id[hashLength : hashLength+batchIDLength], task
}

func ledgerKey(batchID string, key batch.Key) int64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "fleet/%s/%d/%d", batchID, key.Task, key.Attempt))
	return int64(binary.BigEndian.Uint64(sum[:]))
}
