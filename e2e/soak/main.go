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
	run   func(*trial) string
	limit time.Duration
	// real takes the stand-in's place.
	real rig.Harness
	// private scenarios run as root of a user and mount namespace of their own.
	private bool
}

var scenarios = []scenario{
	{name: "kill-index", run: killIndexing, limit: 4 * time.Minute},
	{name: "kill-work", run: killWork, limit: 10 * time.Minute},
	{name: "kill-claude", run: killReal, limit: 3 * time.Minute, real: rig.Claude},
	{name: "kill-opencode", run: killReal, limit: 3 * time.Minute, real: rig.OpenCode},
	{name: "kill-codex", run: killReal, limit: 3 * time.Minute, real: rig.Codex},
	{name: "race", run: raceToStart, limit: time.Minute},
	{name: "queue", run: longQueue, limit: 3 * time.Minute},
	{name: "sessions", run: manySessions, limit: 2 * time.Minute},
	{name: "stalled-reader", run: stalledReader, limit: 2 * time.Minute},
	{name: "hang", run: hangingHarness, limit: 2 * time.Minute},
	{name: "flood", run: floodingHarness, limit: 3 * time.Minute},
	{name: "garbage", run: garbledHarness, limit: time.Minute},
	{name: "full-disk", run: fullDisk, limit: 2 * time.Minute, private: true},
	{name: "deleted-dir", run: deletedDirectory, limit: time.Minute},
	{name: "no-tmux", run: withoutTmux, limit: time.Minute},
	{name: "no-watches", run: withoutWatches, limit: 2 * time.Minute, private: true},
	{name: "damaged-store", run: damagedStore, limit: 2 * time.Minute},
	{name: "formats", run: otherFormats, limit: time.Minute},
	{name: "prune", run: pruneAndKill, limit: 2 * time.Minute},
	{name: "sizes", run: oversizedInput, limit: time.Minute},
	{name: "saved-files", run: savedFiles, limit: time.Minute},
	{name: "flat", run: staysFlat, limit: 4 * time.Minute},
}

var errFailed = errors.New("a scenario failed")

func main() {
	log.SetFlags(0)
	if slices.Contains(rig.Harnesses, rig.Harness(filepath.Base(os.Args[0]))) {
		standin.Main()
		return
	}
	seed := flag.Uint64("seed", rand.Uint64N(1e9), "repeat the choices of an earlier run")
	flag.Parse()
	if err := run(*seed, flag.Args()); err != nil {
		if !isPrivate() || !errors.Is(err, errFailed) { // or the process that started this one says it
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
	if !isPrivate() {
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
		play := s.play
		if s.private && !isPrivate() {
			play = s.playPrivately
		}
		if !play(ctx, seed) {
			outcome = fmt.Errorf("\n%w: repeat it with make soak ARGS='-seed %d %s'", errFailed, seed, s.name)
		}
	}
	return errors.Join(outcome, ctx.Err())
}

// play prints the scenario's row of the table, and reports whether all held.
func (s scenario) play(ctx context.Context, seed uint64) bool {
	const mostShown = 10
	ctx, cancel := context.WithTimeout(ctx, s.limit)
	defer cancel()
	start := time.Now()
	summary, violations := try(ctx, s, seed)
	verdict := "held"
	if len(violations) > 0 {
		verdict = "FAILED"
	}
	s.printRow(verdict, time.Since(start), summary)
	for _, violation := range violations[:min(len(violations), mostShown)] {
		fmt.Println("    ·", violation)
	}
	if more := len(violations) - mostShown; more > 0 {
		fmt.Println("    · and", more, "more")
	}
	return len(violations) == 0
}

func (s scenario) printRow(verdict string, took time.Duration, summary string) {
	fmt.Printf("%-7s %-15s %4.0f s  %s\n", verdict, s.name, took.Seconds(), summary)
}
