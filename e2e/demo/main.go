// Demo shows covey at work with the real harnesses, a scripted model and a
// throwaway HOME. It needs no account, key or network.
//
//	go run ./e2e/demo [-fleet]
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"

	"golang.org/x/term"

	"covey/e2e/rig"
	"covey/internal/text"
)

func main() {
	log.SetFlags(0)
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl-C is for covey; the machine must still be removed
	onFleet := flag.Bool("fleet", false, "show a batch on two machines")
	flag.Parse()
	harnesses, story := rig.Harnesses, demo
	if *onFleet {
		harnesses, story = nil, fleetDemo
	}
	if err := rig.Use(harnesses, story); err != nil {
		log.Fatal(err)
	}
}

func demo(m *rig.Machine) error {
	if err := writeStory(m); err != nil {
		return err
	}
	fmt.Println("These are the real Claude Code, OpenCode and Codex, in a throwaway HOME. The model is scripted, so")
	fmt.Println("nothing is spent: its replies and token counts are made up.")
	fmt.Println("\nFirst, two tasks become two tested commits. One fails its check, and is mended.")
	if err := showLanding(m); err != nil {
		return err
	}
	fmt.Println("\nNext, a busy day. One reviewer goes in circles, and covey stops it.")
	for _, args := range [][]string{
		{"web", "--no-open"},
		{"team", "run", "--detach", "--name", "csv-export", "--member", "alice=coder", "--member", "bob=coder@opencode", "Add CSV export"},
		{"run", "--detach", "--agent", "release-manager", "Check the release"},
		{"workflow", "run", "--detach", "--harness", "codex", "research", "How are refunds checked?"},
		{"run", "--detach", "Migrate the orders table"},
	} {
		if err := show(m, "covey", args...); err != nil {
			return err
		}
	}
	fanOut := []string{
		"run", "--agent", "reviewer", "--max-workers", "3", "--max-tokens", "200000", "--timeout", "10m",
		"review auth", "review billing", "review search", "review api",
	}
	if !term.IsTerminal(int(os.Stdout.Fd())) || !term.IsTerminal(int(os.Stdin.Fd())) {
		return errors.Join(show(m, "covey", fanOut...), show(m, "covey", "ps", "--all"), show(m, "covey", "teams", "--all"), show(m, "covey", "usage", "--by", "agent"))
	}
	fmt.Print("\nThe address above is the web UI. Press Enter for the dashboard; q there ends the demo. ")
	if _, err := bufio.NewReader(os.Stdin).ReadString('\n'); err != nil {
		return err
	}
	return errors.Join(show(m, "covey", append(fanOut, "--detach")...), show(m, "covey"), show(m, "covey", "usage", "--by", "agent"))
}

// show runs a program on the user's terminal, as if they had typed the command.
func show(m *rig.Machine, program string, args ...string) error {
	fmt.Printf("\n$ %s\n", text.ShellLine(append([]string{program}, args...)...))

	cmd := m.Command(context.Background(), program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	for _, name := range []string{"TERM", "COLORTERM", "NO_COLOR", "TZ"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil // a worker fails on purpose
	}
	return err
}
