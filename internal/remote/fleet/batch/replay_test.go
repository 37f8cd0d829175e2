package batch

import (
	"flag"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
)

var record = flag.Bool("record", false, "add the histories that testdata lacks")

var silence = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

// A failure here means that a batch under way would break at an upgrade. Mend the code, and never the histories.
func TestRecordedHistoriesReplay(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.json")
	if len(paths) == 0 {
		t.Fatal("testdata has no history")
	}
	replayer := worker.NewWorkflowReplayer()
	Register(replayer)
	for _, path := range paths {
		if err := replayer.ReplayWorkflowHistoryFromJSONFile(silence, path); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

// history returns that of a workflow's run, or with no runID of its latest.
func (f *fixture) history(workflowID, runID string) (events []*history.HistoryEvent) {
	for all := f.Temporal.GetWorkflowHistory(f.ctx, workflowID, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); all.HasNext(); {
		event, err := all.Next()
		f.must(err)
		events = append(events, event)
	}
	return events
}

// keep records a history, if asked to.
func (f *fixture) keep(name, workflowID, runID string) {
	path := filepath.Join("testdata", name+".json")
	if _, err := os.Stat(path); !*record || err == nil {
		return
	}
	events := f.history(workflowID, runID)
	for _, event := range events {
		if queue := event.GetWorkflowTaskScheduledEventAttributes().GetTaskQueue(); queue != nil {
			queue.Name = WorkflowQueue // a sticky queue has the machine's name
		}
	}
	encoded, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(&history.History{Events: events})
	f.must(err)
	f.must(os.WriteFile(path, append(encoded, '\n'), 0o644))
}
