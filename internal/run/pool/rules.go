package pool

import (
	"context"
	"reflect"
	"slices"
	"time"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/policy/ask"
)

// subject returns what the rules need to know of a worker.
func (n *node) subject() config.Subject {
	terms := n.worker.terms
	subject := config.Subject{Env: terms.Env, Dir: n.run.Cwd, Origin: terms.Assignment.SharedWorktree.Origin(n.run.Cwd)}
	for each := range n.lineage() {
		subject.Tree, subject.Origin = each.run.ID, each.run.Worktree.Origin(subject.Origin) // it may work in its lead's worktree
	}
	return subject
}

// ApplyRules judges the workers' open asks anew, after a change to the rules.
func (p *Pool) ApplyRules(ctx context.Context) error {
	subjects := map[string]config.Subject{} // by run id
	var asks []model.Ask
	p.withLock(func() {
		for id, n := range p.nodes {
			if n.worker == nil {
				continue
			}
			for _, open := range n.asks {
				subjects[id], asks = n.subject(), append(asks, open.Ask)
			}
		}
	})
	for _, a := range asks {
		ruling := p.rules.Judge(ctx, subjects[a.RunID], a)
		if !reflect.DeepEqual(ruling, a.Ruling) {
			a.Ruling = ruling
			p.withLock(func() { p.applyRulingLocked(a) })
		}
	}
	return p.journal.Acknowledge(ctx)
}

// applyRulingLocked decides or revises an ask that has a new ruling, if it is still open.
func (p *Pool) applyRulingLocked(judged model.Ask) {
	n := p.workerLocked(judged.RunID)
	if n == nil || n.isEnding() {
		return
	}
	i := slices.IndexFunc(n.asks, func(open openAsk) bool { return open.ID == judged.ID })
	if i < 0 {
		return
	}
	change := ask.Revise(n.asks[i].Ask, judged)
	if decision, isDecided := ask.ByPolicy(judged, n.worker.profile().Permissions); isDecided {
		change = ask.Decide(judged, decision, time.Now())
	}
	p.applyAskLocked(n, n.asks[i], change)
}
