package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"golang.org/x/sync/errgroup"

	"covey/e2e/rig"
	"covey/e2e/scripted"
	"covey/internal/api/client"
	"covey/internal/model"
)

// hosts has a real session on one machine ask for permissions, which another sees and answers through a real sshd.
func hosts(ctx context.Context, box *rig.Machine) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	server, err := box.StartSSHServer(ctx)
	if err != nil {
		return err
	}
	defer server.Close()
	return rig.Use(nil, func(laptop *rig.Machine) error {
		if err := laptop.InstallSSH(rig.SSHDestination{Name: "box", Server: server}); err != nil {
			return err
		}
		if _, err := laptop.Output(ctx, "covey", "hosts", "add", "box", "box"); err != nil {
			return err
		}
		if err := asksAcrossHosts(ctx, laptop, box); err != nil {
			return err
		}
		return commandsBesideLostHost(ctx, laptop, server.Path)
	})
}

func asksAcrossHosts(ctx context.Context, laptop, box *rig.Machine) error {
	const rounds, prompt = 60, "ask again and again"
	var turns []scripted.Turn
	for n := range rounds {
		turns = append(turns, scripted.Shell(fmt.Sprint("touch file", n)))
	}
	box.Model.Script(prompt, append(turns, scripted.Say("Done."))...)
	if _, err := box.Output(ctx, "covey", "setup", "--yes", "claude"); err != nil {
		return err
	}
	here, there := client.New(laptop.State(), nil), client.New(box.State(), nil)
	nextHere, stopHere := iter.Pull2(here.Events(ctx, 0, ""))
	defer stopHere()
	nextThere, stopThere := iter.Pull2(there.Events(ctx, 0, ""))
	defer stopThere()
	if err := promptClaude(ctx, box, prompt); err != nil {
		return err
	}

	var lags, answers, localAnswers, totals []time.Duration
	for n := range rounds {
		var ask model.Ask
		var shownHere, shownThere time.Time
		var both errgroup.Group
		both.Go(func() (err error) { ask, shownHere, err = awaitAsk(nextHere, n); return err })
		both.Go(func() (err error) { _, shownThere, err = awaitAsk(nextThere, n); return err })
		if err := both.Wait(); err != nil {
			return err
		}
		lags = append(lags, shownHere.Sub(shownThere))

		answerer, start := []*client.Client{here, there}[n%2], time.Now()
		if _, err := answerer.Answer(ctx, ask.ID, model.Answer{Allow: true, From: model.FromAPI}); err != nil {
			return err
		}
		if answerer == there {
			localAnswers = append(localAnswers, time.Since(start))
		} else {
			answers, totals = append(answers, time.Since(start)), append(totals, time.Since(shownThere))
		}
	}
	report("an ask shown there to shown here, p95", milliseconds(percentile(lags, 95)), 300, " ms", "median "+rounded(percentile(lags, 50)))
	report("shown there to answered from here, p95", milliseconds(percentile(totals, 95)), 300, " ms", "median "+rounded(percentile(totals, 50)))
	reportRatio("an answer from here, against one there", percentile(answers, 50), percentile(localAnswers, 50), 2)
	return nil
}

func promptClaude(ctx context.Context, m *rig.Machine, prompt string) error {
	pane, err := m.Terminal(ctx, 100, 35, "claude", "--permission-mode", "manual", prompt)
	if err == nil {
		_, err = pane.WaitFor(ctx, "❯")
	}
	return err
}

// awaitAsk returns the ask of a round once it can be answered, and when that was.
func awaitAsk(next func() (model.Event, error, bool), round int) (model.Ask, time.Time, error) {
	for {
		event, err, ok := next()
		if err != nil || !ok {
			return model.Ask{}, time.Time{}, errors.Join(fmt.Errorf("ask %d has not come", round), err)
		}
		if ask := event.Ask; ask != nil && ask.State == model.AskOpen && ask.Summary == fmt.Sprint("touch file", round) && len(ask.Actions) > 0 {
			return *ask, time.Now(), nil
		}
	}
}

// commandsBesideLostHost times a local command while the host has fallen silent, which the daemon has yet to notice.
func commandsBesideLostHost(ctx context.Context, laptop *rig.Machine, path *rig.Relay) error {
	ps := command(ctx, laptop, "covey", "ps")
	whole := func() error { path.Mend(); return ps() }
	cut := func() error { path.Cut(); return ps() }
	defer path.Mend()
	took, err := medians(31, whole, cut)
	if err == nil {
		reportRatio("covey ps with the host cut off", took[1], took[0], 1.25)
	}
	return err
}
