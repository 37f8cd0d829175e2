package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"covey/internal/config"
	"covey/internal/model"
)

// What cannot be enforced on a session of any harness.
const (
	gapUnseen = `It has not come by covey's gate since the daemon started. The guard holds from its next turn, ` +
		`but only if it was started after "covey setup": "covey doctor" checks that.`
	gapBypassed = `Its model calls do not come by covey's gate, so nothing is enforced. ` +
		`Run "covey setup", do what "covey doctor" says, and start it again.`
	gapCannotHold   = `Its hooks cannot hold a call, so it is stopped instead. Run "covey setup", and start it again.`
	gapNoTranscript = "It writes no transcript, so its tokens and dollars cannot be counted."
	gapNoQuota      = `The quota of its harness is unknown, so max_quota does not hold it. "covey quota" says more.`
	gapUnpriced     = `A model of it has no known price, so max_cost does not cover its calls. Add it to "prices" in covey.json.`
)

// Report returns the guard of the user whose environment is given, and how the live sessions stand.
func (g *Gate) Report(ctx context.Context, env model.Env) (model.GuardReport, error) {
	settings, err := config.Loader{Harnesses: g.config.Harnesses}.Load(env, "")
	if err != nil {
		return model.GuardReport{}, err
	}
	runs, err := g.config.Store.Runs(ctx, model.RunQuery{Host: model.LocalHost, Brief: true})
	report := model.GuardReport{Guard: settings.Guard, Sessions: []model.SessionGuard{}}
	for _, run := range runs {
		if run.ParentID == "" && run.IsWatched() && run.HasProcess() {
			report.Sessions = append(report.Sessions, g.describe(g.refreshed(ctx, run, env), run))
		}
	}

	g.RefreshDay(ctx)
	g.mu.Lock()
	defer g.mu.Unlock()
	if day := g.day.Report(); day.Limit > 0 {
		report.Daily = &day
	}
	report.QuotaReached = g.reached
	return report, err
}

// Session returns the guard of a watched run, which for a subagent is that of its session.
func (g *Gate) Session(ctx context.Context, runID string, env model.Env) (model.SessionGuard, error) {
	run, err := g.guardedRun(ctx, runID)
	if err != nil {
		return model.SessionGuard{}, err
	}
	return g.describe(g.refreshed(ctx, run, env), run), nil
}

// SetSession gives a watched run's session a guard of its own, or the settings' again if own is nil. It counts from now.
func (g *Gate) SetSession(ctx context.Context, runID string, env model.Env, own *model.Guard) (model.SessionGuard, error) {
	if own != nil {
		if err := checkOwn(*own); err != nil {
			return model.SessionGuard{}, err
		}
	}
	run, err := g.guardedRun(ctx, runID)
	if err != nil {
		return model.SessionGuard{}, err
	}
	s := g.refreshed(ctx, run, env)
	g.setOwn(s, own)
	return g.describe(s, run), g.journal.Acknowledge(ctx)
}

func checkOwn(own model.Guard) error {
	if own.DailyCost != 0 {
		return model.Invalid("daily_cost covers all runs, so one session cannot have its own").WithFix("Set it without naming a run.").At("daily_cost")
	}
	if own.MaxQuota != 0 {
		return model.Invalid("max_quota covers all runs, so one session cannot have its own").WithFix("Set it without naming a run.").At("max_quota")
	}
	return own.Validate()
}

func (g *Gate) setOwn(s *session, own *model.Guard) {
	g.mu.Lock()
	defer g.mu.Unlock()
	s.tree.SetOwn(own, s.settings, time.Now())
	detail := "gave the session the settings' guard"
	if s.tree.IsExempt() {
		detail = "turned the session's guard off"
	} else if own != nil {
		keys, _ := json.Marshal(own) // numbers and a word always encode
		detail = "gave the session the guard " + string(keys)
	}
	g.audit(model.ActionSettings, s.id, detail)
	g.saveLocked(s)
	g.announceLocked()
}

// guardedRun returns the session that a run comes by the gate under. A teammate with a process of its own is one itself.
func (g *Gate) guardedRun(ctx context.Context, runID string) (model.Run, error) {
	for {
		detail, err := g.config.Store.Run(ctx, runID)
		if err := cmp.Or(err, detail.CheckLocal()); err != nil {
			return model.Run{}, err
		}
		if !detail.IsWatched() {
			return model.Run{}, model.Invalid("covey started run %s, which has limits and no guard", model.ShortID(runID)).
				WithFix(`"covey show" lists them, and "covey send" changes them.`)
		}
		g.mu.Lock()
		isSession := g.sessions[runID] != nil
		g.mu.Unlock()
		if isSession || detail.ParentID == "" {
			return detail.Run, nil
		}
		runID = detail.ParentID
	}
}

// refreshed returns a run's session, up to date with its settings. One that has had no checkpoint goes by env, and by the store's figures.
func (g *Gate) refreshed(ctx context.Context, run model.Run, env model.Env) *session {
	s := g.sessionOf(ctx, run.Harness, run.ID)
	g.mu.Lock()
	isSeen := !s.seenAt.IsZero()
	g.mu.Unlock()
	if isSeen {
		g.followSettings(ctx, s, nil, "")
	} else {
		g.followSettings(ctx, s, env, run.Cwd)
	}

	s.reading.Lock()
	defer s.reading.Unlock()
	if isSeen {
		g.readTranscripts(ctx, s)
	} else {
		g.countStored(ctx, s, map[string]model.Usage{})
	}
	return s
}

func (g *Gate) describe(s *session, run model.Run) model.SessionGuard {
	g.mu.Lock()
	defer g.mu.Unlock()
	tree := s.tree
	described := model.SessionGuard{RunID: run.ID, Harness: run.Harness, Title: run.Name(), State: model.GuardOff, IsOwn: tree.Own != nil}
	if tree.Own != nil {
		described.OwnGuard = *tree.Own
	}
	if !tree.Guard.IsSet() && (tree.IsExempt() || !g.day.Guard.Or(g.quota.Guard).IsSet()) {
		return described
	}
	described.Guard, described.Usage = tree.InForce(), tree.Used()
	described.Subagents, described.LiveSubagents = tree.Subagents, len(tree.LiveSubagents())
	if tree.Guard.IsSet() {
		described.Since = tree.Since
	}
	described.State, described.Reason = model.GuardWithin, tree.Breach(g.sharedBreachLocked(s)).Reason
	if s.hold != nil {
		described.State, described.Reason = model.GuardHolding, s.hold.breach.Reason
	} else if described.Reason != "" {
		described.State = model.GuardOver
	}
	described.Gaps = g.gapsLocked(s, run)
	return described
}

// gapsLocked says what cannot be enforced on a session.
func (g *Gate) gapsLocked(s *session, run model.Run) []string {
	gaps, inForce := slices.Clone(s.gaps), s.tree.InForce()
	addIf := func(applies bool, gap string) {
		if applies {
			gaps = append(gaps, gap)
		}
	}
	hasWorkedUnseen := s.seenAt.IsZero() && run.Usage.Calls > 0 && run.Turn.Time.After(g.startedAt)
	addIf(hasWorkedUnseen, gapBypassed)
	addIf(s.seenAt.IsZero() && !hasWorkedUnseen, gapUnseen)
	addIf(s.cannotHold && inForce.Or(g.day.Guard).Does() == model.GuardAsk, gapCannotHold)
	hasReading := slices.ContainsFunc(g.quota.Readings, func(r model.QuotaReading) bool { return r.Harness == s.harness && r.HoldsAt(time.Now()) })
	addIf(g.quota.Guard.IsSet() && !hasReading, gapNoQuota)
	addIf(s.lacksTranscript, gapNoTranscript)
	addIf(inForce.MaxCost > 0 && s.tree.Used().UncostedCalls() > 0, gapUnpriced)
	addIf(s.problem != "", "Its settings cannot be read, so the guard stays as it was: "+s.problem)
	return gaps
}
