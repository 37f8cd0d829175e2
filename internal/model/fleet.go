package model

import "time"

// Fleet is the machines that take tasks from one Temporal namespace, and their queue.
type Fleet struct {
	Address   string         `json:"address" doc:"Empty if no fleet has been used."`
	Namespace string         `json:"namespace"`
	Machines  []FleetMachine `json:"machines"`
	Batches   int            `json:"batches" doc:"Those that have not ended."`
	Queued    int            `json:"queued" doc:"Their tasks that wait for a machine."`
	Running   int            `json:"running"`

	Status  HostStatus `json:"status,omitempty" enum:"connecting,connected,stale,refused" doc:"Unless it is connected, the machines and the queue are not known."`
	SeenAt  *time.Time `json:"seen_at,omitempty" doc:"When Temporal was last heard from."`
	Problem *Error     `json:"problem,omitempty" doc:"Why it is not connected, and the fix."`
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
