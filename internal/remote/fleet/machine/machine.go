// Package machine makes this machine one of a fleet's. It takes attempts at tasks from Temporal, and has its own daemon
// run each as an ordinary worker, so limits, permissions, checks and worktrees have one implementation.
//
// What comes from Temporal is checked before it reaches git or a path, and what goes there is redacted.
package machine

import (
	"context"
	"fmt"
	"log"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/worker"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/remote/fleet"
	"covey/internal/remote/fleet/batch"
	"covey/internal/sys/statedir"
	"covey/internal/text"
)

const (
	// reportGrace is how long a machine that leaves still tries to report what its stopped workers have spent.
	reportGrace = 5 * time.Second
	// stickyTimeout is how long a workflow waits for the machine that has it in memory, which may be lost, before another replays it.
	stickyTimeout = 2 * time.Second
)

// Config is what a machine offers, and how it reaches its daemon.
type Config struct {
	Name      string
	Slots     int
	Harnesses []string
	// Remotes are the repositories that it serves, as git takes them. They may have credentials.
	Remotes []string
	State   statedir.Dir
	// Env is that of git and of the workers.
	Env    model.Env
	Daemon *client.Client
	// StartDaemon is called when none is running.
	StartDaemon func(context.Context) error
	// Log tells the machine's owner what it does.
	Log *log.Logger
}

type machine struct {
	Config
	conn     *fleet.Conn
	batches  batch.Client
	slots    *slots
	redactor redactor
	isCutOff atomic.Bool
	// attempts has a goroutine for each, and reports one for each final claim, which may outlast its attempt until reporting ends.
	attempts, reports sync.WaitGroup
	reporting         context.Context
}

// Serve takes tasks until taking ends, and returns when those are done. When ctx ends, it gives them back to the fleet.
func Serve(ctx, taking context.Context, conn *fleet.Conn, config Config) error {
	reporting, endReporting := context.WithCancel(context.WithoutCancel(ctx))
	defer endReporting()
	m := &machine{
		Config: config, conn: conn, batches: batch.Client{Temporal: conn}, reporting: reporting,
		slots: newSlots(config.Slots), redactor: newRedactor(config.Env, config.Remotes),
	}
	m.Env = m.Env.Without("TEMPORAL_*") // with those keys, a worker could run commands on every machine
	repos, err := m.openRepositories(taking)
	defer closeRepositories(repos)
	if err != nil {
		return err
	}
	workflows := worker.New(conn.Client, batch.WorkflowQueue, worker.Options{LocalActivityWorkerOnly: true, StickyScheduleToStartTimeout: stickyTimeout})
	batch.Register(workflows)
	if err := workflows.Start(); err != nil {
		return fmt.Errorf("take the fleet's workflows: %w", err)
	}
	defer workflows.Stop()

	listed, unlist := context.WithCancel(ctx)
	defer unlist()
	var chores sync.WaitGroup
	described, joined := m.describe(repos), time.Now()
	chores.Go(func() { conn.Announce(listed, described) })
	chores.Go(func() { m.discardLeftovers(listed, repos, joined) })
	m.Log.Printf("joined the fleet at %s (namespace %s) as %s: %s for %s, on %s", conn.Address, conn.Namespace, m.Name,
		text.Plural(m.Slots, "slot"), strings.Join(described.Repos, ", "), strings.Join(m.Harnesses, ", "))

	m.pollAll(ctx, taking, repos)
	if busy := m.slots.taken(); busy > 0 && ctx.Err() == nil {
		m.Log.Printf("taking no more tasks, and finishing %d; Ctrl-C again gives them to other machines", busy)
	}
	m.attempts.Wait()
	defer time.AfterFunc(reportGrace, endReporting).Stop()
	m.reports.Wait()
	unlist()
	chores.Wait()
	m.Log.Print("left the fleet")
	return nil
}

func (m *machine) describe(repos []*repository) model.FleetMachine {
	described := model.FleetMachine{Name: m.Name, Slots: m.Slots, Harnesses: m.Harnesses}
	for _, repo := range repos {
		described.Repos = append(described.Repos, repo.name)
	}
	return described
}

// pollAll starts attempts from every queue that the machine serves, until taking ends.
func (m *machine) pollAll(ctx, taking context.Context, repos []*repository) {
	var polls sync.WaitGroup
	for _, repo := range repos {
		for _, harness := range slices.Concat(m.Harnesses, []string{""}) {
			q := &queue{machine: m, repo: repo, name: batch.AttemptQueue(repo.name, harness)}
			polls.Go(func() { q.serve(ctx, taking) })
		}
	}
	polls.Wait()
}
