package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"covey/e2e/history"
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
		if err := addBox(ctx, laptop); err != nil {
			return err
		}
		if err := asksAcrossHosts(ctx, laptop, box); err != nil {
			return err
		}
		return commandsBesideLostHost(ctx, laptop, server.Path)
	})
}

func addBox(ctx context.Context, laptop *rig.Machine) error {
	return command(ctx, laptop, "covey", "hosts", "add", "box", "box")()
}

// askingSession is a session on one machine that asks again and again, and what both machines' daemons say of it.
type askingSession struct {
	here, there         *client.Client
	nextHere, nextThere func() (model.Event, error, bool)
	round               int
}

// askTimes are those of one ask: from showing there to showing here, of its answer, and from showing there to the answer's return.
type askTimes struct{ lag, answer, total time.Duration }

func (s *askingSession) answerNext(ctx context.Context, answerer *client.Client) (askTimes, error) {
	var ask model.Ask
	var shownHere, shownThere time.Time
	var both errgroup.Group
	both.Go(func() (err error) { ask, shownHere, err = awaitAsk(s.nextHere, s.round); return err })
	both.Go(func() (err error) { _, shownThere, err = awaitAsk(s.nextThere, s.round); return err })
	if err := both.Wait(); err != nil {
		return askTimes{}, err
	}
	s.round++
	start := time.Now()
	_, err := answerer.Answer(ctx, ask.ID, model.Answer{Allow: true, From: model.FromAPI})
	return askTimes{shownHere.Sub(shownThere), time.Since(start), time.Since(shownThere)}, err
}

func asksAcrossHosts(ctx context.Context, laptop, box *rig.Machine) error {
	const mostAsks, prompt = 1000, "ask again and again"
	var turns []scripted.Turn
	for n := range mostAsks {
		turns = append(turns, scripted.Shell(fmt.Sprint("touch file", n)))
	}
	box.Model.Script(prompt, turns...)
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
	session := &askingSession{here: here, there: there, nextHere: nextHere, nextThere: nextThere}
	if err := asksOnQuietLink(ctx, session); err != nil {
		return err
	}
	return asksDuringFirstCopy(ctx, session, laptop, box)
}

func asksOnQuietLink(ctx context.Context, s *askingSession) error {
	var lags, answers, localAnswers, totals []time.Duration
	for range 30 {
		remote, err := s.answerNext(ctx, s.here)
		if err != nil {
			return err
		}
		local, err := s.answerNext(ctx, s.there)
		if err != nil {
			return err
		}
		lags, totals = append(lags, remote.lag, local.lag), append(totals, remote.total)
		answers, localAnswers = append(answers, remote.answer), append(localAnswers, local.answer)
	}
	report("an ask shown there to shown here, p95", milliseconds(percentile(lags, 95)), 300, " ms", "median "+rounded(percentile(lags, 50)))
	report("shown there to answered from here, p95", milliseconds(percentile(totals, 95)), 300, " ms", "median "+rounded(percentile(totals, 50)))
	reportRatio("an answer from here, against one there", percentile(answers, 50), percentile(localAnswers, 50), 2)
	return nil
}

// asksDuringFirstCopy adds the host anew with a long history, and answers until all of that has come.
func asksDuringFirstCopy(ctx context.Context, s *askingSession, laptop, box *rig.Machine) error {
	if err := command(ctx, laptop, "covey", "hosts", "remove", "box")(); err != nil {
		return err
	}
	truth, err := history.Generate(box.ClaudeProjects(), sessions, 1)
	if err != nil {
		return err
	}
	syscall.Sync()
	if err := cmp.Or(command(ctx, box, "covey", "usage")(), awaitSearchIndex(ctx, box), addBox(ctx, laptop)); err != nil {
		return err
	}
	start := time.Now()
	if _, err := s.answerNext(ctx, s.here); err != nil { // it has been open since before the host was added
		return err
	}
	var lags []time.Duration
	for copied := int64(0); copied < int64(truth.Calls); {
		times, err := s.answerNext(ctx, s.here)
		if err != nil {
			return err
		}
		usage, err := query[model.UsageReport](ctx, laptop, "usage")
		if err != nil {
			return err
		}
		lags, copied = append(lags, times.lag), usage.Total.Calls
	}
	report("the slowest to show here during a first copy", milliseconds(slices.Max(lags)), 300, " ms",
		fmt.Sprintf("%d asks in %s", len(lags), rounded(time.Since(start))))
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
