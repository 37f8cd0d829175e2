package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"covey/e2e/rig"
	"covey/internal/model"
)

const largeTasks = model.MaxTasks

// Temporal's limits for one run of a workflow.
const (
	maxHistoryEvents = 51_200
	maxHistoryMiB    = 50
	maxPayloadMiB    = 2
)

// execution is a run of a workflow, as "temporal workflow list" has it.
type execution struct {
	Execution struct{ WorkflowID, RunID string }
	Type      struct{ Name string }
	Status    string
	Events    int `json:"historyLength,string"`
	Bytes     int `json:"historySizeBytes,string"`
}

// fleetLarge runs the largest batch, with prompts that compress badly, and measures what it has left in Temporal.
func fleetLarge(ctx context.Context, caller *rig.Machine) error {
	return withFleet(ctx, caller, func(fleet *rig.Fleet) error {
		took, err := runOnFleet(ctx, caller, fleet, 2, largeTasks, func() string { return rand.Text() + rand.Text() + rand.Text() })
		if err != nil {
			return err
		}
		all, err := closedExecutions(ctx, fleet.Temporal)
		if err != nil {
			return err
		}
		longest := slices.MaxFunc(all, func(a, b execution) int { return cmp.Compare(a.Events, b.Events) })
		largest := slices.MaxFunc(all, func(a, b execution) int { return cmp.Compare(a.Bytes, b.Bytes) })
		batchRuns := slices.DeleteFunc(all, func(e execution) bool { return e.Type.Name != "covey.Batch" })
		payload, err := largestPayload(ctx, fleet.Temporal, batchRuns)
		if err != nil {
			return err
		}
		report("events in the longest history", float64(longest.Events), maxHistoryEvents, "",
			fmt.Sprintf("%d tasks in %.0f s, and %d runs of the batch's workflow", largeTasks, took.Seconds(), len(batchRuns)))
		report("size of the largest history", float64(largest.Bytes)/(1<<20), maxHistoryMiB, " MiB", "")
		report("size of the largest payload", float64(payload)/(1<<20), maxPayloadMiB, " MiB", "")
		return nil
	})
}

// closedExecutions waits until the list, which lags, has every workflow as closed. Only then does it have their sizes.
func closedExecutions(ctx context.Context, server *rig.Temporal) ([]execution, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	isOpen := func(e execution) bool { return e.Status == "WORKFLOW_EXECUTION_STATUS_RUNNING" }
	for tick := time.Tick(time.Second); ; <-tick {
		out, err := server.Output(ctx, "workflow", "list", "--output", "json", "--query", "WorkflowType IN ('covey.Batch', 'covey.Task')")
		if err != nil {
			return nil, err
		}
		var all []execution
		if err := json.Unmarshal([]byte(out), &all); err != nil {
			return nil, err
		}
		if len(all) > largeTasks && !slices.ContainsFunc(all, isOpen) {
			return all, nil
		}
	}
}

var payloadData = regexp.MustCompile(`"data":\s*"([^"]*)"`)

// largestPayload reads the histories of a batch, which also have each task's input and result.
func largestPayload(ctx context.Context, server *rig.Temporal, runs []execution) (size int, _ error) {
	for _, run := range runs {
		out, err := server.Output(ctx, "workflow", "show", "--output", "json", "--no-json-shorthand-payloads",
			"--workflow-id", run.Execution.WorkflowID, "--run-id", run.Execution.RunID)
		if err != nil {
			return 0, err
		}
		for _, match := range payloadData.FindAllStringSubmatch(out, -1) {
			size = max(size, base64.StdEncoding.DecodedLen(len(match[1])))
		}
	}
	if size == 0 {
		return 0, errors.New("the batch's histories have no payload")
	}
	return size, nil
}
