package model

import "time"

// Fleet is the machines that take tasks from one Temporal namespace, and their queue.
type Fleet struct {
	Address   string         `json:"address"`
	Namespace string         `json:"namespace"`
	Machines  []FleetMachine `json:"machines"`
	Batches   int            `json:"batches" doc:"Those that have not ended."`
	Queued    int            `json:"queued" doc:"Their tasks that wait for a machine."`
	Running   int            `json:"running"`
}

// FleetMachine is a machine that has joined a fleet.
type FleetMachine struct {
	Name      string    `json:"name"`
	Slots     int       `json:"slots" doc:"How many tasks it works on at once."`
	Running   int       `json:"running"`
	Harnesses []string  `json:"harnesses"`
	Repos     []string  `json:"repos" doc:"The repositories that it serves, without credentials."`
	SeenAt    time.Time `json:"seen_at"`
}
