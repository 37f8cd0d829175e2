package api_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"covey/internal/daemon/daemontest"
	"covey/internal/model"
)

// finishBatch runs a batch of one task to its end.
func finishBatch(m *daemontest.Machine, task string) (batchID, workerID string) {
	worker := m.StartWorker(task, model.StatusCompleted)
	m.AwaitStatus(worker.ParentID, model.StatusCompleted)
	return worker.ParentID, worker.ID
}

// runsUntil reads a stream up to the event of one run, and returns the runs that it has named.
func runsUntil(t *testing.T, stream reply, lastID string) []string {
	t.Helper()
	if kind := stream.header.Get("Content-Type"); kind != "text/event-stream" {
		t.Fatalf("got %d with %s", stream.status, kind)
	}
	var ids []string
	var previousLine string
	var previousSeq int64
	for lines := bufio.NewScanner(stream.body); lines.Scan(); previousLine = lines.Text() {
		data, ok := strings.CutPrefix(lines.Text(), "data: ")
		if !ok {
			continue
		}
		var event model.Event
		must(t, json.Unmarshal([]byte(data), &event))
		if event.Seq <= previousSeq || previousLine != fmt.Sprint("id: ", event.Seq) {
			t.Errorf("event %d follows event %d, under %q", event.Seq, previousSeq, previousLine)
		}
		previousSeq = event.Seq
		ids = append(ids, event.Run.ID)
		if event.Run.ID == lastID {
			return ids
		}
	}
	t.Fatalf("the stream ended after the runs %q", ids)
	return nil
}

func TestTheEventStreamStartsWhereItsReaderLeftOff(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	firstBatch, firstWorker := finishBatch(m, "first")
	between, err := m.Client.Daemon(m.Context())
	must(t, err)
	secondBatch, secondWorker := finishBatch(m, "second")

	seq, second := fmt.Sprint(between.Seq), []string{secondWorker, secondBatch}
	for name, c := range map[string]struct {
		query  string
		header http.Header
		want   []string
	}{
		"from zero, each run once and after its children": {want: []string{firstWorker, firstBatch, secondWorker, secondBatch}},

		"after an event":            {query: "?after=" + seq, want: second},
		"a browser that reconnects": {query: "?after=1", header: http.Header{"Last-Event-Id": {seq}}, want: second},
		"one tree":                  {query: "?tree=" + model.ShortID(secondBatch), want: second},
	} {
		t.Run(name, func(t *testing.T) {
			got := runsUntil(t, send(t, m, "GET /events"+c.query, "", c.header), secondBatch)
			if !slices.Equal(got, c.want) {
				t.Errorf("got the runs %q, want %q", got, c.want)
			}
		})
	}
}

func TestAnAskIsStreamedAndAnsweredOnce(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	batch, err := m.Client.Start(m.Context(), m.Request(daemontest.TaskAsk))
	must(t, err)

	var states []model.AskState
	for event, err := range m.Client.Events(m.Context(), 0, batch.ID) {
		must(t, err)
		if event.Ask == nil {
			continue
		}
		states = append(states, event.Ask.State)
		_, err := m.Client.Answer(m.Context(), event.Ask.ID, model.Answer{Allow: true})
		if event.Ask.State != model.AskOpen {
			expectCode(t, err, model.CodeConflict, "no longer waits")
			break
		}
		must(t, err)
	}

	if !slices.Equal(states, []model.AskState{model.AskOpen, model.AskAnswered}) {
		t.Errorf("the ask was %q", states)
	}
	if worker := m.AwaitStatus(batch.Workers[0].ID, model.StatusCompleted); worker.Result != "allowed: true" {
		t.Errorf("the worker says %q", worker.Result)
	}
}
