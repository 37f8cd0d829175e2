// Bench measures covey against its targets, each beside a baseline from the same run.
//
//	go run ./e2e/bench [SUITE...]
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"

	"covey/e2e/history"
	"covey/e2e/rig"
	"covey/e2e/soak/standin"
)

// A suite gets a machine of its own, with covey installed.
type suite struct {
	name      string
	harnesses []rig.Harness
	run       func(context.Context, *rig.Machine) error
}

const openCodeDatabase = ".local/share/opencode/opencode.db"

var suites = []suite{
	{"overhead", []rig.Harness{rig.Claude}, overhead},
	{"interrupt", []rig.Harness{rig.Claude}, interrupt},
	{"servers", []rig.Harness{rig.OpenCode2}, servers},
	{"index", nil, index},
	{"tiny", nil, tinyIndex},
	{"search", nil, search},
	{"opencode1", nil, archive(openCodeDatabase, history.NewOpenCode1)},
	{"opencode2", nil, archive(openCodeDatabase, history.NewOpenCode2)},
	{"codex", nil, archive(".codex/sessions", history.NewCodex)},
	{"panes", nil, panes},
	{"dashboard", nil, dashboard},
	{"hook", nil, hookCall},
	{"guard-claude", []rig.Harness{rig.Claude}, guardedSession(rig.Claude)},
	{"guard-codex", []rig.Harness{rig.Codex}, guardedSession(rig.Codex)},
	{"guard-opencode1", []rig.Harness{rig.OpenCode}, guardedSession(rig.OpenCode)},
	{"guard-opencode2", []rig.Harness{rig.OpenCode2}, guardedSession(rig.OpenCode2)},
	{"web", nil, web},
	{"hosts", []rig.Harness{rig.Claude}, hosts},
	{"fleet", nil, fleetSpeedup},
	{"fleet-large", nil, fleetLarge},
}

func main() {
	log.SetFlags(0)
	if filepath.Base(os.Args[0]) == rig.Claude.Name() {
		standin.Main()
		return
	}
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(names []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for _, name := range names {
		if !slices.ContainsFunc(suites, func(s suite) bool { return s.name == name }) {
			return fmt.Errorf("there is no suite %q: see e2e/bench/main.go", name)
		}
	}
	fmt.Printf("%s/%s, %d cores, %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	for _, s := range suites {
		if len(names) > 0 && !slices.Contains(names, s.name) {
			continue
		}
		fmt.Printf("\n%s\n", s.name)
		if err := rig.Use(s.harnesses, func(m *rig.Machine) error { return s.run(ctx, m) }); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}
