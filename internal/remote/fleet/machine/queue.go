package machine

import (
	"context"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"

	"covey/internal/sys/wakeup"
	"covey/internal/text"
)

const (
	// pollLength bounds a poll, and so the time that one on a dead connection wastes.
	pollLength = 20 * time.Second
	// retryPause is that between two tries of a request.
	retryPause = time.Second
	// mostFaults caps the doubling of a queue's pause, at about a minute.
	mostFaults = 6
)

// queue is one of those that a machine takes attempts from. It polls without the SDK's worker, whose every poll holds
// a slot, and which cancels an activity as soon as one heartbeat fails.
type queue struct {
	*machine
	repo *repository
	name string
}

func (q *queue) serve(ctx, taking context.Context) {
	for q.slots.awaitRoom(taking) {
		if faults := q.repo.faults.Load(); faults > 0 && wakeup.Sleep(taking, retryPause<<min(faults, mostFaults)) != nil {
			return
		}
		delivery, err := q.poll(taking)
		if taking.Err() == nil {
			q.noteContact(err)
		}
		switch {
		case err != nil:
			_ = wakeup.Sleep(taking, retryPause)
		case len(delivery.GetTaskToken()) > 0:
			leave := q.slots.admit()
			q.attempts.Go(func() {
				defer leave()
				q.carryOut(ctx, delivery)
			})
		}
	}
}

func (q *queue) poll(ctx context.Context) (*workflowservice.PollActivityTaskQueueResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, pollLength)
	defer cancel()
	return q.conn.WorkflowService().PollActivityTaskQueue(ctx, &workflowservice.PollActivityTaskQueueRequest{
		Namespace: q.conn.Namespace, Identity: q.Name,
		TaskQueue: &taskqueue.TaskQueue{Name: q.name, Kind: enums.TASK_QUEUE_KIND_NORMAL},
	})
}

// noteContact tells the machine's owner when polls begin to fail, and when they work again.
func (m *machine) noteContact(err error) {
	switch wasCutOff := m.isCutOff.Swap(err != nil); {
	case err != nil && !wasCutOff:
		m.Log.Printf("cannot reach Temporal, and keeps trying: %s", text.Line(err.Error(), lineLength))
	case err == nil && wasCutOff:
		m.Log.Print("has reached Temporal again")
	}
}
