package store

import (
	"maps"
	"slices"

	"covey/internal/model"
)

// itemsPerWrite holds a page of news and one of a backlog, with their parents.
const itemsPerWrite = 3 * changesPerPage

// splitPage divides a page into parts of one write each, in which every item comes after the run that it belongs to.
// All but the last part have the cursor that the page follows.
func splitPage(page model.Changes, after string) (parts []model.Changes) {
	if len(page.Runs)+len(page.Parents)+len(page.Removed)+len(page.Asks)+len(page.Teams) <= itemsPerWrite && len(page.Calls) <= callsPerPage {
		return []model.Changes{page}
	}
	isSent := make(map[string]bool, len(page.Runs))
	for _, run := range page.Runs {
		isSent[run.ID] = true
	}
	for runs := range slices.Chunk(parentsFirst(slices.Concat(page.Parents, page.Runs)), itemsPerWrite) {
		part := model.Changes{Cursor: after}
		for _, run := range runs {
			if isSent[run.ID] {
				part.Runs = append(part.Runs, run)
			} else {
				part.Parents = append(part.Parents, run)
			}
		}
		parts = append(parts, part)
	}
	for ids := range slices.Chunk(page.Removed, itemsPerWrite) {
		parts = append(parts, model.Changes{Cursor: after, Removed: ids})
	}
	for asks := range slices.Chunk(page.Asks, itemsPerWrite) {
		parts = append(parts, model.Changes{Cursor: after, Asks: asks})
	}
	for teams := range slices.Chunk(page.Teams, 1) {
		parts = append(parts, model.Changes{Cursor: after, Teams: teams})
	}
	for calls := range slices.Chunk(page.Calls, callsPerPage) {
		parts = append(parts, model.Changes{Cursor: after, Calls: calls})
	}
	return append(parts, model.Changes{Cursor: page.Cursor, Quota: page.Quota, Forgotten: page.Forgotten})
}

// parentsFirst orders runs, and keeps the last of those that share an id. Runs that form a cycle are left out.
func parentsFirst(runs []model.Run) []model.Run {
	byID := make(map[string]model.Run, len(runs))
	for _, run := range runs {
		byID[run.ID] = run
	}
	delete(byID, "")
	return model.InTreeOrder(slices.Collect(maps.Values(byID)))
}
