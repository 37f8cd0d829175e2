// Demo shows covey at work with the real harnesses, a scripted model and a
// throwaway HOME. It needs no account, key or network.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"strings"

	"covey/e2e/rig"
)

func main() {
	log.SetFlags(0)
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl-C is for covey; the machine must still be removed
	if err := rig.Use(rig.Harnesses, demo); err != nil {
		log.Fatal(err)
	}
}

func demo(m *rig.Machine) error {
	if err := furnish(m); err != nil {
		return err
	}
	fmt.Println("This is the real Claude Code in a throwaway HOME. The model is scripted, so nothing is spent:")
	fmt.Println("its replies and token counts are made up. One worker goes in circles, and covey stops it.")
	return errors.Join(
		show(m, "run", "--agent", "reviewer", "--max-workers", "3", "--max-tokens", "200000", "--timeout", "10m",
			"review auth", "review billing", "review search", "review api"),
		show(m, "ps", "--all"),
		show(m, "usage", "--by", "run"),
	)
}

// show runs covey on the user's terminal, as if they had typed the command.
func show(m *rig.Machine, args ...string) error {
	typed := "$ covey"
	for _, arg := range args {
		if strings.Contains(arg, " ") {
			arg = `"` + arg + `"`
		}
		typed += " " + arg
	}
	fmt.Printf("\n%s\n", typed)

	cmd := m.Command(context.Background(), "covey", args...)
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
