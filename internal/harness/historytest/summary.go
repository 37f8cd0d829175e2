// Package historytest reads history as the store would keep it, and holds the
// checks that every harness.Historian must pass.
package historytest

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// Summary is what a set of chunks adds up to.
type Summary struct {
	// Sessions are by key, with their links applied. Each has its steps in the
	// order of their first report, and the calls that it owns in the order of their ids.
	Sessions map[string]harness.Session
	// Links are by child, whether or not the child is known.
	Links map[string]harness.Link
	// Skips are by source, and Versions too.
	Skips    map[string][]harness.Skip
	Versions map[string]string
}

// Usage returns the sum of the calls that some sessions own, or with no key, of all calls.
func (s Summary) Usage(keys ...string) (usage model.Usage) {
	for key, session := range s.Sessions {
		if len(keys) == 0 || slices.Contains(keys, key) {
			for _, call := range session.Calls {
				usage = usage.Add(call.Usage(call.ReportedCost, true))
			}
		}
	}
	return usage
}

// Summarize adds up chunks, given by source.
func Summarize(chunks map[string][]harness.Chunk) Summary {
	s := Summary{map[string]harness.Session{}, map[string]harness.Link{}, map[string][]harness.Skip{}, map[string]string{}}
	hasOriginal := map[string]bool{}
	for _, source := range slices.Sorted(maps.Keys(chunks)) {
		for _, chunk := range chunks[source] {
			s.add(source, chunk)
			for _, key := range chunk.CountedKeys {
				hasOriginal[key] = true
			}
		}
	}
	for child, link := range s.Links {
		if session, known := s.Sessions[child]; known {
			session.ParentStep = cmp.Or(link.ParentStep, session.ParentStep)
			session.Agent, session.Title = cmp.Or(link.Agent, session.Agent), cmp.Or(link.Title, session.Title)
			session.Turn = session.Turn.Latest(link.Turn)
			s.Sessions[child] = session
		}
	}
	s.assignCalls(hasOriginal)
	for key, session := range s.Sessions {
		if rest := session.Total.Less(session.Calls); rest.Total() > 0 {
			session.Calls = append(session.Calls, rest)
			s.Sessions[key] = session
		}
	}
	return s
}

func (s Summary) add(source string, chunk harness.Chunk) {
	if chunk.Restarted {
		delete(s.Skips, source)
	}
	if len(chunk.Skips) > 0 {
		s.Skips[source] = append(s.Skips[source], chunk.Skips...)
	}
	if chunk.Version != "" {
		s.Versions[source] = chunk.Version
	}
	for _, session := range chunk.Sessions {
		s.Sessions[session.Key] = merge(s.Sessions[session.Key], session)
	}
	for _, link := range chunk.Links {
		was := s.Links[link.Child]
		link.ParentStep = cmp.Or(link.ParentStep, was.ParentStep)
		link.Agent, link.Title = cmp.Or(link.Agent, was.Agent), cmp.Or(link.Title, was.Title)
		link.Turn = was.Turn.Latest(link.Turn)
		s.Links[link.Child] = link
	}
}

func merge(was, s harness.Session) harness.Session {
	s.Parent, s.Root, s.ParentStep = cmp.Or(s.Parent, was.Parent), cmp.Or(s.Root, was.Root), cmp.Or(s.ParentStep, was.ParentStep)
	s.Agent, s.Model = cmp.Or(s.Agent, was.Agent), cmp.Or(s.Model, was.Model)
	s.Title, s.Cwd = cmp.Or(s.Title, was.Title), cmp.Or(s.Cwd, was.Cwd)
	s.Context = was.Context.Then(s.Context)
	s.Branches = slices.CompactFunc(slices.Concat(was.Branches, s.Branches), func(a, b harness.Branch) bool { return a.Name == b.Name })
	s.Total = cmp.Or(s.Total, was.Total)
	s.Repository = cmp.Or(s.Repository, was.Repository)
	s.Result, s.Activity = cmp.Or(s.Result, was.Result), cmp.Or(s.Activity, was.Activity)
	s.CreatedAt, s.Turn = cmp.Or(s.CreatedAt, was.CreatedAt), cmp.Or(s.Turn, was.Turn)
	s.UpdatedAt = slices.MaxFunc([]time.Time{s.UpdatedAt, was.UpdatedAt}, time.Time.Compare)
	s.Calls, s.Bills = slices.Concat(was.Calls, s.Calls), slices.Concat(was.Bills, s.Bills)
	for _, step := range s.Steps {
		if i := slices.IndexFunc(was.Steps, func(other model.Step) bool { return other.ID == step.ID }); i >= 0 {
			was.Steps[i] = was.Steps[i].Merge(step)
		} else {
			was.Steps = append(was.Steps, step)
		}
	}
	s.Steps = was.Steps
	return s
}

// assignCalls merges the reports of each call, and leaves it with one owner: an
// original beats a copy, and then the older session wins.
func (s Summary) assignCalls(hasOriginal map[string]bool) {
	oldestFirst := slices.SortedFunc(maps.Values(s.Sessions), func(a, b harness.Session) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.Key, b.Key))
	})
	calls, owners := map[string]model.Call{}, map[string]string{}
	for _, session := range oldestFirst {
		for _, report := range session.Calls {
			was, known := calls[report.ID]
			call := was.Merge(report)
			if !known || was.Copy && !report.Copy {
				owners[report.ID], call.Copy = session.Key, report.Copy
			}
			calls[report.ID] = call
			if !report.Copy && report.DedupKey != report.ID {
				hasOriginal[report.DedupKey] = true
			}
		}
		session.Calls = nil
		s.Sessions[session.Key] = session
	}
	for _, id := range slices.Sorted(maps.Keys(calls)) {
		if call := calls[id]; !call.Copy || !hasOriginal[id] {
			owner := s.Sessions[owners[id]]
			owner.Calls = append(owner.Calls, call)
			s.Sessions[owner.Key] = owner
		}
	}
}

// Labels returns the labels of a session's steps, with a ! before each that has failed.
func Labels(session harness.Session) (labels []string) {
	for _, step := range session.Steps {
		if step.Failed {
			step.Label = "!" + step.Label
		}
		labels = append(labels, step.Label)
	}
	return labels
}
