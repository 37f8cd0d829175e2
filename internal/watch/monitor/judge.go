package monitor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/watch/probe"
)

// lastWordsLimit is how long the end of a run waits for the last lines of its transcript.
const lastWordsLimit = 300 * time.Millisecond

// judgement is one pass over all that may be alive.
type judgement struct {
	*Monitor
	ctx       context.Context
	presences map[string]*presence
	runs      map[string]model.Run
	children  map[string][]model.Run
	// alive holds the watched runs that are, as they should be stored.
	alive map[string]model.Run
	open  map[string]*openAsk
}

// judge brings the store in line with the evidence.
func (m *Monitor) judge(ctx context.Context) {
	m.warn(ctx, m.loadTeammates(ctx))
	j := &judgement{Monitor: m, ctx: ctx, presences: m.presences(), alive: map[string]model.Run{}, open: map[string]*openAsk{}}
	err := j.load()
	if err == nil {
		for id, p := range j.presences {
			if run, known := j.runs[id]; known && p.isRoot() && j.presences[run.ParentID] == nil { // a lead judges its teammates
				j.judgeRun(run, p)
			}
		}
		err = j.commit()
	}
	m.warn(ctx, err)
}

// load reads the runs, and first makes those that have no transcript yet.
func (j *judgement) load() error {
	if err := j.read(); err != nil {
		return err
	}
	var strangers []store.Present
	for id, p := range j.presences {
		if _, known := j.runs[id]; known || p.abandoned {
			continue
		}
		isWorkers, err := j.Store.IsWorkers(j.ctx, p.Harness, p.Ref.Key)
		if err != nil {
			return err
		}
		stranger := p.Present
		if p.agent == nil {
			stranger.Since = time.Now()
		}
		if p.Cwd != "" {
			stranger.Project = config.ProjectRoot(p.Cwd)
		}
		if isWorkers {
			delete(j.presences, id)
		} else if p.isRoot() {
			strangers = append(strangers, stranger)
		} else if _, hasParent := j.runs[store.WatchedID(p.Harness, p.Parent.Key)]; hasParent && p.isAtWork(j.memories[id]) {
			strangers = append(strangers, stranger)
		}
	}
	if len(strangers) == 0 {
		return nil
	}
	err := j.Store.Write(j.ctx, func(tx *store.Tx) {
		for _, stranger := range strangers {
			tx.Introduce(stranger)
		}
	})
	return cmp.Or(err, j.read())
}

// isAtWork reports whether a subagent that has no run yet deserves one.
func (p *presence) isAtWork(memory *memory) bool {
	sign := model.Sign{}
	if p.sighting != nil {
		sign = p.sighting.Sign
	} else if memory != nil && memory.hook != nil {
		sign = memory.hook.Sign
	}
	return sign.Status == model.StatusRunning || sign.Status == model.StatusBlocked
}

func (j *judgement) read() error {
	ids := slices.Collect(maps.Keys(j.presences))
	for _, teammate := range j.teammates {
		ids = append(ids, teammate.RunID)
	}
	runs, err := j.Store.MayBeLive(j.ctx, ids)
	j.runs, j.children = map[string]model.Run{}, map[string][]model.Run{}
	for _, run := range model.InTreeOrder(runs) {
		j.runs[run.ID], j.children[run.ParentID] = run, append(j.children[run.ParentID], run)
	}
	return err
}

// judgeRun decides on a run and its descendants, given the presence of their root. It reports false if the run has ended.
func (j *judgement) judgeRun(run model.Run, root *presence) (sign model.Sign, alive bool) {
	if !run.IsWatched() {
		return model.Sign{Source: model.SourceWorker, Status: run.Status, Reason: run.Reason}, !run.Status.Ended()
	}
	p, memory := j.presences[run.ID], j.memory(run.ID)
	evidence := j.evidence(run, p, root)
	asksBefore := len(j.open)
	for _, child := range j.children[run.ID] {
		if sign, alive := j.judgeChild(child, root); alive {
			if sign.Status == model.StatusPending {
				sign.Status = model.StatusRunning
			}
			evidence.Subagents = append(evidence.Subagents, probe.Subagent{Name: cmp.Or(child.Handle, child.Agent, child.Name()), Sign: sign})
		}
	}
	own := probe.Judge(probe.Evidence{Signs: evidence.Signs})
	if own.Status != model.StatusFailed {
		memory.dismissed = ""
	}
	if own.Status != model.StatusBlocked {
		memory.release(func(w *waiter) bool { return own.Time.After(w.since) })
	}
	// A dialog that a subagent has raised shows in its root's evidence too.
	isRelayed := len(j.open) > asksBefore && len(memory.waiters) == 0 || own.Source == model.SourceScreen && j.hasBlockedChild(p)
	sign = probe.Judge(evidence)
	if j.restsWithTeam(run, sign, evidence) {
		sign.Status = model.StatusIdle
	}
	switch {
	case sign.Status != model.StatusRunning && sign.Status != model.StatusBlocked && (p != root || root.abandoned) && !j.isResident(run, root):
		return sign, false
	case sign.Status == model.StatusUnknown && p != root:
		sign = model.Sign{Source: model.SourceTranscript, Status: model.StatusIdle}
	case sign.Status == model.StatusUnknown:
		sign.Status = model.StatusIdle
	case sign.Status == model.StatusFailed && (memory.dismissed == sign.Reason || !root.isAttended()):
		sign.Status, sign.Reason = model.StatusIdle, ""
	case sign.Status == model.StatusFailed:
		sign.Status, sign.Reason = model.StatusBlocked, j.raise(run, p, root, own).Reason()
	case own.Status == model.StatusBlocked && !isRelayed && !p.asksThroughLead():
		if ask := j.raise(run, p, root, own); own.Source != model.SourceScreen && sign == own {
			sign.Reason = ask.Reason()
		}
	}
	j.record(run, sign, root)
	return sign, true
}

// hasBlockedChild reports whether a registry shows that a session's child waits, which may be a worker with an ask of its own.
func (j *judgement) hasBlockedChild(p *presence) bool {
	return p != nil && slices.ContainsFunc(j.snapshot.Sightings, func(s *harness.LiveSession) bool {
		return s.Parent.Key == p.Ref.Key && s.Sign.Status == model.StatusBlocked
	})
}

// isAttended reports whether a person could act on the session's error.
func (p *presence) isAttended() bool {
	return p.agent == nil || p.agent.Mode == harness.ModeInteractive
}

// evidence gathers the signs of one run. Its own presence may be nil.
func (j *judgement) evidence(run model.Run, p, root *presence) (e probe.Evidence) {
	memory, rootMemory := j.memory(run.ID), j.memory(store.WatchedID(root.Harness, root.Ref.Key))
	if p == root && p.agent != nil {
		e = p.agent.Evidence()
	}
	if p != nil && p.sighting != nil {
		e.Signs = append(e.Signs, p.sighting.Sign)
		if p.sighting.CoversSubagents && p.sighting.Sign.Status == model.StatusIdle {
			memory.rested = p.sighting.Sign.Time
		}
	}
	if s := root.sighting; p != root && s != nil && s.CoversSubagents && s.Sign.Status == model.StatusRunning {
		memory.goOn(s.Sign.Time) // a subagent's dialog would show in its root's record
	}
	// What an earlier process left unfinished is not going on, nor is a subagent that its root's rest has outlasted.
	notBefore := root.Since
	if p != root && rootMemory.rested.After(notBefore) {
		notBefore = rootMemory.rested
	}
	past := []model.Sign{probe.TranscriptSign(run.Turn)}
	if hook := memory.hook; hook != nil && hook.Ended {
		past = append(past, model.Sign{Source: model.SourceHook, Status: model.StatusIdle, Time: hook.Sign.Time})
	} else if hook != nil {
		past = append(past, hook.Sign)
	}
	if len(memory.waiters) > 0 && past[0].Status == model.StatusRunning {
		past = past[1:] // the tool call that it waits for may be written after the hook ran
	}
	for _, sign := range past {
		if sign.Source == model.SourceTranscript && sign.Time.Before(notBefore) && p == root {
			sign.Status, sign.Reason = model.StatusIdle, ""
		}
		if !sign.Time.Before(notBefore) || p == root {
			e.Signs = append(e.Signs, sign)
		}
	}
	if !run.Turn.Time.Equal(memory.turn) {
		memory.turn = run.Turn.Time
		if root.sighting == nil || !root.sighting.CoversSubagents {
			j.lookWithin(newsPause) // a dialog may follow, which nothing else announces
		}
	}
	return e
}

func (j *judgement) record(run model.Run, sign model.Sign, root *presence) {
	run.Status, run.Reason, run.Evidence, run.Activity = sign.Status, harness.Preview(sign.Reason), string(sign.Source), ""
	if sign.Status == model.StatusRunning && run.Turn.State == model.TurnWorking {
		run.Activity = run.Turn.Reason
	}
	run.PID, run.Pane = root.pid, model.Pane{}
	if hook := j.memory(store.WatchedID(root.Harness, root.Ref.Key)).hook; hook != nil {
		run.Pane = hook.Pane
	}
	if agent := root.agent; agent != nil && agent.Pane != nil {
		if run.Pane = agent.Pane.Pane; agent.Ambiguous {
			run.Evidence += probe.NotTied
		}
	}
	if sign.Status != model.StatusIdle {
		j.lookWithin(busyPause)
	}
	j.alive[run.ID] = run
}

// commit writes what has changed.
func (j *judgement) commit() error {
	var changed []model.Run
	var gone []string
	for id, old := range j.runs {
		now, alive := j.alive[id]
		switch {
		case !alive && old.IsWatched() && !old.Status.Ended():
			gone = append(gone, id)
		case alive && (now.Status != old.Status || now.Reason != old.Reason || now.Activity != old.Activity ||
			now.Evidence != old.Evidence || now.PID != old.PID || now.Pane != old.Pane):
			changed = append(changed, now)
		}
	}
	maps.DeleteFunc(j.memories, func(id string, memory *memory) bool {
		_, alive := j.alive[id]
		return !alive && memory.hook == nil
	})
	asks := j.changedAsks()
	if len(changed)+len(gone)+len(asks) == 0 {
		return nil
	}
	if slices.ContainsFunc(gone, func(id string) bool { return j.runs[id].ParentID == "" && j.runs[id].Status != model.StatusIdle }) {
		ctx, cancel := context.WithTimeout(j.ctx, lastWordsLimit)
		_ = j.Sync(ctx) // the transcript corrects the ending whenever it is read
		cancel()
	}
	err := j.Store.Write(j.ctx, func(tx *store.Tx) {
		for _, ask := range asks {
			tx.PutAsk(ask)
		}
		for _, run := range changed {
			tx.PutLive(run)
		}
		for _, id := range gone {
			tx.PutGone(id)
		}
	})
	if err == nil {
		j.asks = j.open
	}
	return err
}
