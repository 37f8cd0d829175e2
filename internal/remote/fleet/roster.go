package fleet

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"covey/internal/model"
)

// Temporal remembers who has polled a queue, and when. So machines poll one that never has a task, under an identity
// that describes them. That keeps the descriptions out of every history.
const (
	rosterQueue = "covey-machines"
	// rosterPoll is the length of one poll. Temporal logs a complaint about those under ten seconds.
	rosterPoll = 15 * time.Second
	// leavingPoll is the length of the last one, in which a machine has no slots.
	leavingPoll = 500 * time.Millisecond
	// rosterExpiry is how long a silent machine stays listed.
	rosterExpiry = 3 * rosterPoll
)

// rosterEntry is a poller's identity. It has one repository, since an identity is limited to 1,000 bytes.
type rosterEntry struct {
	Name      string   `json:"name"`
	Slots     int      `json:"slots"`
	Harnesses []string `json:"harnesses"`
	Repo      string   `json:"repo"`
	// Joined tells a machine's latest entries from those of its earlier runs.
	Joined time.Time `json:"joined"`
}

// Announce keeps a machine in the list of Machines until the context ends.
func (c *Conn) Announce(ctx context.Context, machine model.FleetMachine) {
	var polls sync.WaitGroup
	joined := time.Now()
	for _, repo := range machine.Repos {
		entry := rosterEntry{Name: machine.Name, Slots: machine.Slots, Harnesses: machine.Harnesses, Repo: repo, Joined: joined}
		polls.Go(func() {
			for ctx.Err() == nil {
				c.pollRoster(ctx, entry)
			}
		})
	}
	polls.Wait()

	// Temporal refuses a poll with so short a deadline, so this one is cancelled instead.
	leaving, left := context.WithCancel(context.WithoutCancel(ctx))
	defer left()
	time.AfterFunc(leavingPoll, left)
	c.pollRoster(leaving, rosterEntry{Name: machine.Name, Joined: time.Now()})
}

func (c *Conn) pollRoster(ctx context.Context, entry rosterEntry) {
	ctx, cancel := context.WithTimeout(ctx, rosterPoll)
	defer cancel()
	identity, _ := json.Marshal(entry) // plain data
	_, err := c.WorkflowService().PollActivityTaskQueue(ctx, &workflowservice.PollActivityTaskQueueRequest{
		Namespace: c.Namespace, Identity: string(identity),
		TaskQueue: &taskqueue.TaskQueue{Name: rosterQueue, Kind: enums.TASK_QUEUE_KIND_NORMAL},
	})
	if err != nil {
		<-ctx.Done()
	}
}

// Machines lists, by name, those that have been heard from lately. It leaves Running zero: the batches know that.
func (c *Conn) Machines(ctx context.Context) ([]model.FleetMachine, error) {
	// This answer has the pollers of all the queue's partitions, but may be a few seconds old.
	described, err := c.DescribeTaskQueueEnhanced(ctx, client.DescribeTaskQueueEnhancedOptions{
		TaskQueue: rosterQueue, TaskQueueTypes: []client.TaskQueueType{client.TaskQueueTypeActivity}, ReportPollers: true,
	})
	if err != nil {
		return nil, err
	}
	polled := map[string]time.Time{}
	unversioned := described.VersionsInfo[""] //nolint:staticcheck // the field that replaces it has no pollers
	for _, poller := range unversioned.TypesInfo[client.TaskQueueTypeActivity].Pollers {
		if poller.LastAccessTime.After(polled[poller.Identity]) {
			polled[poller.Identity] = poller.LastAccessTime
		}
	}
	// This one is fresh, and has those of the root partition, to which each of the others forwards a poll.
	root, err := c.DescribeTaskQueue(ctx, rosterQueue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	if err != nil {
		return nil, err
	}
	for _, poller := range root.GetPollers() {
		if at := poller.GetLastAccessTime().AsTime(); at.After(polled[poller.GetIdentity()]) {
			polled[poller.GetIdentity()] = at
		}
	}
	return roster(polled, time.Now()), nil
}

// roster joins identities, each with the time of its last poll, into machines.
func roster(polled map[string]time.Time, now time.Time) []model.FleetMachine {
	byName, joined := map[string]model.FleetMachine{}, map[string]time.Time{}
	for identity, seenAt := range polled {
		var entry rosterEntry
		if json.Unmarshal([]byte(identity), &entry) != nil || now.Sub(seenAt) > rosterExpiry || entry.Joined.Before(joined[entry.Name]) {
			continue
		}
		machine := byName[entry.Name]
		if !entry.Joined.Equal(joined[entry.Name]) {
			machine = model.FleetMachine{Name: entry.Name, Slots: entry.Slots, Harnesses: entry.Harnesses}
		}
		machine.Repos = append(machine.Repos, entry.Repo)
		slices.Sort(machine.Repos)
		if seenAt.After(machine.SeenAt) {
			machine.SeenAt = seenAt
		}
		byName[entry.Name], joined[entry.Name] = machine, entry.Joined
	}
	maps.DeleteFunc(byName, func(_ string, machine model.FleetMachine) bool { return machine.Slots == 0 })
	return slices.SortedFunc(maps.Values(byName), func(a, b model.FleetMachine) int { return strings.Compare(a.Name, b.Name) })
}
