// Soak puts the real covey through faults, and checks what it promises. It needs Linux.
//
//	go run ./e2e/soak [-seed N] [SCENARIO...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"covey/e2e/rig"
	"covey/e2e/soak/standin"
)

// A scenario gets a machine of its own, with covey and the stand-in harness.
type scenario struct {
	name string
	// run returns a line on what it did and measured.
	run     func(*trial) string
	timeout time.Duration
	// repeats counts its further runs, each on a new machine and with the next seed.
	repeats uint64
	// real takes the stand-in's place.
	real rig.Harness
	// namespaced scenarios run as root of a user and mount namespace of their own.
	namespaced bool
}

var scenarios = []scenario{
	{name: "kill-index", run: killIndexing, timeout: 4 * time.Minute},
	{name: "kill-work", run: killWork, timeout: 10 * time.Minute, repeats: 9},
	{name: "kill-claude", run: killReal, timeout: 3 * time.Minute, real: rig.Claude},
	{name: "kill-opencode", run: killReal, timeout: 3 * time.Minute, real: rig.OpenCode},
	{name: "kill-opencode2", run: killReal, timeout: 3 * time.Minute, real: rig.OpenCode2},
	{name: "kill-codex", run: killReal, timeout: 3 * time.Minute, real: rig.Codex},
	{name: "restart-claude", run: restartReal, timeout: 4 * time.Minute, real: rig.Claude},
	{name: "restart-opencode", run: restartReal, timeout: 4 * time.Minute, real: rig.OpenCode},
	{name: "restart-opencode2", run: restartReal, timeout: 4 * time.Minute, real: rig.OpenCode2},
	{name: "restart-codex", run: restartReal, timeout: 4 * time.Minute, real: rig.Codex},
	{name: "race", run: raceToStart, timeout: time.Minute},
	{name: "queue", run: longQueue, timeout: 3 * time.Minute},
	{name: "sessions", run: manySessions, timeout: 2 * time.Minute},
	{name: "stalled-reader", run: stalledReader, timeout: 2 * time.Minute},
	{name: "long-trace", run: longTrace, timeout: 2 * time.Minute},
	{name: "hang", run: hangingHarness, timeout: 2 * time.Minute},
	{name: "flood", run: floodingHarness, timeout: 3 * time.Minute},
	{name: "garbage", run: garbledHarness, timeout: time.Minute},
	{name: "full-disk", run: fullDisk, timeout: 2 * time.Minute, namespaced: true},
	{name: "deleted-dir", run: deletedDirectory, timeout: time.Minute},
	{name: "no-tmux", run: withoutTmux, timeout: time.Minute},
	{name: "no-watches", run: withoutWatches, timeout: 2 * time.Minute, namespaced: true},
	{name: "damaged-store", run: damagedStore, timeout: 2 * time.Minute},
	{name: "formats", run: otherFormats, timeout: time.Minute},
	{name: "prune", run: pruneAndKill, timeout: 2 * time.Minute},
	{name: "sizes", run: oversizedInput, timeout: time.Minute},
	{name: "saved-files", run: savedFiles, timeout: time.Minute},
	{name: "flat", run: checkLeaks, timeout: 6 * time.Minute},
}

var errFailed = errors.New("a scenario failed")

func main() {
	log.SetFlags(0)
	if slices.ContainsFunc(rig.Harnesses, func(h rig.Harness) bool { return h.Name() == filepath.Base(os.Args[0]) }) {
		standin.Main()
		return
	}
	seed := flag.Uint64("seed", rand.Uint64N(1e9), "repeat the choices of an earlier run")
	flag.Parse()
	if err := run(*seed, flag.Args()); err != nil {
		if !inOwnNamespace() || !errors.Is(err, errFailed) { // or the process that started this one says it
			log.Print(err)
		}
		os.Exit(1)
	}
}

func run(seed uint64, names []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for _, name := range names {
		if !slices.ContainsFunc(scenarios, func(s scenario) bool { return s.name == name }) {
			return fmt.Errorf("there is no scenario %q: see e2e/soak/main.go", name)
		}
	}
	if runtime.GOOS != "linux" {
		return errors.New("the soak needs Linux")
	}
	if !inOwnNamespace() {
		fmt.Printf("%s/%s, %d cores, %s, seed %d\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), seed)
	}
	// An empty machine has covey built, outside any scenario's time.
	if err := rig.Use(nil, func(*rig.Machine) error { return nil }); err != nil {
		return err
	}
	var outcome error
	for _, s := range scenarios {
		if len(names) > 0 && !slices.Contains(names, s.name) || ctx.Err() != nil {
			continue
		}
		runScenario := s.runHere
		if s.namespaced && !inOwnNamespace() {
			runScenario = s.runInNamespace
		}
		for each := seed; each <= seed+s.repeats && ctx.Err() == nil; each++ {
			if !runScenario(ctx, each) {
				outcome = fmt.Errorf("\n%w: repeat it with make soak ARGS='-seed %d %s'", errFailed, each, s.name)
			}
		}
	}
	return errors.Join(outcome, ctx.Err())
}

// runHere runs the scenario in this process, prints its row of the table, and reports whether all held.
func (s scenario) runHere(ctx context.Context, seed uint64) bool {
	const maxShown = 10
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	start := time.Now()
	summary, violations := runTrial(ctx, s, seed)
	verdict := "held"
	if len(violations) > 0 {
		verdict = "FAILED"
	}
	s.printRow(verdict, time.Since(start), summary)
	for _, violation := range violations[:min(len(violations), maxShown)] {
		fmt.Println("    ·", violation)
	}
	if more := len(violations) - maxShown; more > 0 {
		fmt.Println("    · and", more, "more")
	}
	return len(violations) == 0
}

func (s scenario) printRow(verdict string, took time.Duration, summary string) {
	fmt.Printf("%-7s %-17s %4.0f s  %s\n", verdict, s.name, took.Seconds(), summary)
}
