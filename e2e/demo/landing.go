package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"

	"covey/e2e/rig"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// landingTasks are handed to covey, and come back as commits. The first is wrong at first.
var landingTasks = []string{"Add a changelog", "Add a licence"}

const makefile = `test:
	@for page in *.md; do head -n 1 "$$page" | grep -q '^# ' || { echo "$$page has no heading"; exit 1; }; done
	@echo ok
`

func writeGitConfig(m *rig.Machine) error {
	return m.WriteFile(filepath.Join(m.Home, ".gitconfig"), "[user]\nname = Demo\nemail = demo@example.com\n[core]\npager = cat\n")
}

// commitShop makes the project a repository that has a check.
func commitShop(m *rig.Machine) error {
	if err := writeGitConfig(m); err != nil {
		return err
	}
	for path, content := range map[string]string{
		"Makefile":  makefile,
		"README.md": "# Shop\n",
	} {
		if err := m.WriteFile(path, content); err != nil {
			return err
		}
	}
	if output, err := m.Command(context.Background(), "sh", "-c", `git add . && git commit -qm "Open the shop"`).CombinedOutput(); err != nil {
		return fmt.Errorf("commit the project: %w: %s", err, output)
	}
	return nil
}

func scriptLanding(server *scripted.Server) {
	const entry = "- Orders can be refunded.\n"
	server.Script(landingTasks[0], lifelike(scripted.Write("CHANGELOG.md", entry), 7), lifelike(scripted.Say("CHANGELOG.md lists the refunds."), 1))
	server.Script("CHANGELOG.md has no heading", lifelike(scripted.Read("CHANGELOG.md"), 2), lifelike(scripted.Write("CHANGELOG.md", "# Changes\n\n"+entry), 1),
		lifelike(scripted.Say("CHANGELOG.md lists the refunds, now under a heading."), 1))
	server.Script(landingTasks[1], lifelike(scripted.Write("LICENCE.md", "# Licence\n\nAll rights reserved.\n"), 6),
		lifelike(scripted.Say("LICENCE.md reserves all rights."), 1))
}

// showLanding has two changes written, checked and landed.
func showLanding(m *rig.Machine) error {
	run := append([]string{"run", "--worktree", "--permissions", "edits", "--check", "make test"}, landingTasks...)
	if err := show(m, "covey", run...); err != nil {
		return err
	}
	batch, err := latestBatch(m)
	if err != nil {
		return err
	}
	if err := show(m, "covey", "land", batch); err != nil {
		return err
	}
	return show(m, "git", "log", "--oneline", "--stat", "-2")
}

func latestBatch(m *rig.Machine) (string, error) {
	output, err := m.Command(context.Background(), "covey", "ps", "--all", "--json").Output()
	if err != nil {
		return "", err
	}
	var runs []model.Run
	if err := json.Unmarshal(output, &runs); err != nil || len(runs) == 0 {
		return "", fmt.Errorf("covey ps lists no batch: %s", output)
	}
	return model.ShortID(runs[0].ID), nil
}
