package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"covey/e2e/rig"
	"covey/e2e/scripted"
)

// topics each get a page, in a task of their own.
var topics = []string{"orders", "refunds", "invoices", "shipping", "search", "accounts"}

func pageTask(topic string) string { return "Write the page on " + topic }

// fleetDemo has two machines work through a batch for a third, which has no harness.
func fleetDemo(caller *rig.Machine) error {
	fmt.Println("This is Temporal's development server and two machines with the real Claude Code, all on loopback and each in a")
	fmt.Println("throwaway HOME. The model is scripted, so nothing is spent: its replies and token counts are made up.")
	if err := commitShop(caller); err != nil {
		return err
	}
	fleet, err := rig.StartFleet(context.Background(), caller)
	if err != nil {
		return err
	}
	return errors.Join(showFleet(caller, fleet), fleet.Close())
}

func showFleet(caller *rig.Machine, fleet *rig.Fleet) error {
	for _, name := range []string{"north", "south"} {
		fmt.Printf("\n%s$ covey fleet join --temporal %s --repo %s --name %[1]s --slots 2\n", name, fleet.Temporal.Address, fleet.Remote)
		if err := fleet.Join(context.Background(), name, 2, []rig.Harness{rig.Claude}, scriptPages); err != nil {
			return err
		}
	}
	if err := fleet.AwaitListed(context.Background(), caller); err != nil {
		return err
	}
	if err := show(caller, "covey", "fleet", "status"); err != nil {
		return err
	}
	run := []string{"run", "--fleet", "--permissions", "edits", "--check", "make test", "--max-cost", "20"}
	for _, topic := range topics {
		run = append(run, pageTask(topic))
	}
	if err := show(caller, "covey", run...); err != nil {
		return err
	}
	batch, err := latestBatch(caller)
	if err != nil {
		return err
	}
	return errors.Join(
		show(caller, "covey", "ps", "--all"),
		show(caller, "covey", "land", batch),
		show(caller, "git", "log", "--oneline", "--stat", fmt.Sprint(-len(topics))),
	)
}

func scriptPages(m *rig.Machine) error {
	for _, topic := range topics {
		page := topic + ".md"
		m.Model.Script(pageTask(topic), lifelike(scripted.Write(page, "# "+strings.ToUpper(topic[:1])+topic[1:]+"\n"), 6),
			lifelike(scripted.Say(page+" is written."), 1))
	}
	return writeGitConfig(m)
}
