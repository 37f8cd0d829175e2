package caller

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/remote/fleet/batch"
)

// pageSize is the most tasks that a page announces, or ends.
const pageSize = 500

// mark is how much of a batch the pages have told. It is the batch's part of a cursor.
type mark struct {
	// Announced counts the tasks that have a run, and Ended those whose results were sent, by status.
	Announced int         `json:"announced"`
	Ended     model.Tally `json:"ended"`
	// Asks maps each ask that was sent as open to its run.
	Asks      map[string]string `json:"asks"`
	StartedAt time.Time         `json:"started_at,omitzero"`
}

func newMark() *mark { return &mark{Ended: model.Tally{}, Asks: map[string]string{}} }

// tracker tells what has changed in one batch since its mark. It does no I/O. Its work grows with the tasks that are under way,
// and not with those that wait or have ended.
type tracker struct {
	tree
	*mark
	// hasEnded holds the tasks whose results were sent.
	hasEnded map[int]bool
	// sentRuns and sentTokens keep what has not changed from being sent again.
	sentRuns   map[string]model.Run
	sentTokens map[batch.Key]int64
	// beats are the last heartbeats of the live attempts.
	beats map[batch.Key]batch.Heartbeat
}

// newTracker goes on from a mark. ended lists all of the batch's tasks that have ended.
func newTracker(t tree, from *mark, ended []int) *tracker {
	tr := &tracker{
		tree: t, mark: from, hasEnded: map[int]bool{},
		sentRuns: map[string]model.Run{}, sentTokens: map[batch.Key]int64{}, beats: map[batch.Key]batch.Heartbeat{},
	}
	for _, task := range ended[:min(from.Ended.Total(), len(ended))] {
		tr.hasEnded[task] = true
	}
	return tr
}

func (tr *tracker) isAnnounced() bool { return tr.Announced >= len(tr.prompts) }

// announce returns the runs of the next tasks, after that of the batch.
func (tr *tracker) announce() (page model.Changes) {
	if tr.Announced == 0 {
		page.Runs = append(page.Runs, tr.root(model.Tally{model.StatusPending: len(tr.prompts)}, batch.Progress{}, time.Time{}))
	}
	for last := min(tr.Announced+pageSize, len(tr.prompts)); tr.Announced < last; tr.Announced++ {
		page.Runs = append(page.Runs, tr.queued(tr.Announced+1))
	}
	return page
}

// end returns the runs of the tasks that have ended next.
func (tr *tracker) end(results []batch.Result) (page model.Changes) {
	for _, result := range results {
		run := tr.ended(result)
		tr.hasEnded[result.Task] = true
		tr.Ended[run.Status]++
		tr.noteStart(result.Worker)
		delete(tr.sentRuns, run.ID)
		delete(tr.sentTokens, result.Key)
		page.Runs = append(page.Runs, run)
		if result.Usage != (model.Usage{}) {
			page.Calls = append(page.Calls, tr.entry(result.Worker, true))
		}
	}
	return page
}

func (tr *tracker) noteStart(w batch.Worker) {
	if !w.StartedAt.IsZero() && (tr.StartedAt.IsZero() || w.StartedAt.Before(tr.StartedAt)) {
		tr.StartedAt = w.StartedAt
	}
}

// update returns the rest of what has changed, once all results are sent. The batch's own run comes last.
func (tr *tracker) update(progress batch.Progress) (page model.Changes) {
	open := map[int]model.Run{}
	for _, sent := range tr.sentRuns { // the batch forgets the oldest of its lost attempts
		if tr.isOpen(sent.Position) {
			open[sent.Position] = tr.requeued(batch.Worker{Key: batch.Key{Task: sent.Position, Attempt: sent.Attempts}})
		}
	}
	for _, w := range progress.Lost {
		tr.addEntry(&page, w)
		if tr.isOpen(w.Task) && w.Attempt >= open[w.Task].Attempts {
			open[w.Task] = tr.requeued(w)
		}
	}
	var asks map[int]*model.Ask
	page.Asks, asks = tr.updateAsks(progress.Asks)
	for _, w := range progress.Live {
		if tr.isOpen(w.Task) {
			beat := tr.latest(w)
			tr.noteStart(beat.Worker)
			tr.addEntry(&page, beat.Worker)
			open[w.Task] = tr.live(beat, asks[w.Task])
		}
	}

	tally := maps.Clone(tr.Ended)
	if !progress.EndedAt.IsZero() {
		for task := 1; task <= len(tr.prompts); task++ {
			if tr.isOpen(task) {
				open[task] = tr.ended(leftOver(task, progress))
			}
		}
	}
	for _, task := range slices.Sorted(maps.Keys(open)) {
		tally[open[task].Status]++
		tr.addRun(&page, open[task])
	}
	tally[model.StatusPending] += len(tr.prompts) - tally.Total()
	tr.addRun(&page, tr.root(tally, progress, tr.StartedAt))
	return page
}

func (tr *tracker) isOpen(task int) bool { return tr.has(task) && !tr.hasEnded[task] }

// latest returns the newer of an attempt's last claim and its last heartbeat.
func (tr *tracker) latest(claimed batch.Worker) batch.Heartbeat {
	beat := tr.beats[claimed.Key]
	if beat.Key != claimed.Key || beat.Usage.Total() < claimed.Usage.Total() {
		beat.Worker = claimed
	}
	return beat
}

// updateAsks returns the asks that have changed, and an open one of each task that has any.
func (tr *tracker) updateAsks(raised []batch.Ask) (changed []model.Ask, ofTask map[int]*model.Ask) {
	gone, ofTask := maps.Clone(tr.Asks), map[int]*model.Ask{}
	for _, each := range slices.Backward(raised) {
		if !tr.isOpen(each.Task) {
			continue
		}
		ask := askOf(tr.ID, each)
		_, wasOpen := gone[ask.ID]
		delete(gone, ask.ID)
		delete(tr.Asks, ask.ID)
		isOpen := ask.State == model.AskOpen
		if isOpen {
			tr.Asks[ask.ID], ofTask[each.Task] = ask.RunID, &ask
		}
		if isOpen != wasOpen {
			changed = append(changed, ask)
		}
	}
	for id := range gone {
		delete(tr.Asks, id)
	}
	return append(changed, withdrawn(gone)...), ofTask
}

// withdrawn returns asks that are no more, given the run of each.
func withdrawn(runIDs map[string]string) (asks []model.Ask) {
	for id, runID := range runIDs {
		asks = append(asks, model.Ask{ID: id, RunID: runID, State: model.AskWithdrawn})
	}
	return asks
}

func (tr *tracker) addRun(page *model.Changes, run model.Run) {
	if !reflect.DeepEqual(tr.sentRuns[run.ID], run) {
		tr.sentRuns[run.ID], page.Runs = run, append(page.Runs, run)
	}
}

// addEntry adds what an attempt without a result is known to have spent.
func (tr *tracker) addEntry(page *model.Changes, w batch.Worker) {
	if tr.has(w.Task) && w.Usage.Total() > tr.sentTokens[w.Key] {
		tr.sentTokens[w.Key], page.Calls = w.Usage.Total(), append(page.Calls, tr.entry(w, false))
	}
}

// noteBeats keeps some heartbeats, and forgets those of the attempts that are no longer live.
func (tr *tracker) noteBeats(beats []batch.Heartbeat, live []batch.Worker) {
	for _, beat := range beats {
		tr.beats[beat.Key] = beat
	}
	kept := make(map[batch.Key]batch.Heartbeat, len(live))
	for _, w := range live {
		kept[w.Key] = tr.beats[w.Key]
	}
	tr.beats = kept
}
