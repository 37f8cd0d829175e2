package config

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"time"

	"covey/internal/model"
)

const guardKey = "guard"

func guardSpec() spec[model.Guard] {
	count := func(at func(*model.Guard) *int) spec[int] { return integer(1, maxWorkers).onlyTighter(raises(at)) }
	tokens := func(g *model.Guard) *int64 { return &g.MaxTokens }
	cost := func(g *model.Guard) *model.USD { return &g.MaxCost }
	subagents := func(g *model.Guard) *int { return &g.MaxSubagents }
	live := func(g *model.Guard) *int { return &g.MaxLiveSubagents }
	depth := func(g *model.Guard) *int { return &g.MaxDepth }
	repeats := func(g *model.Guard) *int { return &g.MaxRepeats }
	return object(
		field("max_tokens", "Input, cache write and output tokens.", integer(1, maxTokens).onlyTighter(raises(tokens)), tokens),
		field("max_cost", "Dollars.", dollars(0.000001).onlyTighter(raises(cost)), cost),
		field("max_subagents", "Subagents in all.", count(subagents), subagents),
		field("max_live_subagents", "Subagents at once.", count(live), live),
		field("max_depth", "Levels of subagents. With 1, a subagent starts none.", count(depth), depth),
		field("max_repeats", "One tool call with the same result, in a row.", count(repeats), repeats),
		field("daily_cost", "Dollars a day for all runs together, workers too. Not for a project's file.", dollars(0.000001).userOnly(),
			func(g *model.Guard) *model.USD { return &g.DailyCost }),
		field("max_quota", "Percent of any window of a subscription, for all runs of its harness, workers too. Not for a project's file.",
			integer(1, 100).userOnly(), func(g *model.Guard) *int { return &g.MaxQuota }),
		field("action", "What happens at a limit: a warning, a hold until you answer, or the end of the turn.",
			oneOf(model.GuardActions...).onlyTighter(isMilder),
			func(g *model.Guard) *model.GuardAction { return &g.Action }),
	)
}

// onlyTighter makes a spec ignore a project's value that loosens the user's guard, trusted or not.
func (sp spec[T]) onlyTighter(loosens func(user model.Guard, value T) bool) spec[T] {
	return spec[T]{sp.schema, func(v value, into *T) error {
		var given T
		if err := sp.decode(v, &given); err != nil {
			return err
		}
		if v.src.layer.isProject() && loosens(v.src.layer.user.Guard, given) {
			v.src.warn("%s: ignored %s, since a project can only tighten the guard. Change it in your own covey.json.", v.position(), v.key)
		} else {
			*into = given
		}
		return nil
	}}
}

func raises[T ~int | ~int64](limit func(*model.Guard) *T) func(model.Guard, T) bool {
	return func(user model.Guard, value T) bool { return *limit(&user) != 0 && value > *limit(&user) }
}

func isMilder(user model.Guard, action model.GuardAction) bool {
	return user != model.Guard{} && slices.Index(model.GuardActions, action) < slices.Index(model.GuardActions, user.Does())
}

// SettingsTime returns when the user's or the project's covey.json was last written, or zero if there is neither.
func SettingsTime(env model.Env, dir string) time.Time {
	latest := UserFileTime(env)
	for _, path := range projectPaths(foldersOf(dir)) {
		if info, err := os.Stat(path); err == nil && info.ModTime().After(latest) {
			latest = info.ModTime()
		}
	}
	return latest
}

// SetGuard replaces the guard in the user's settings. An empty one removes it.
func (e Editor) SetGuard(guard model.Guard) (Saved, error) {
	if err := guard.Validate(); err != nil {
		return Saved{}, err
	}
	e.Dir = "" // a project's broken file must not stand in the way
	s, err := e.Loader.Load(e.Env, e.Dir)
	if err != nil {
		return Saved{}, err
	}
	d, err := openDraft(s, &s.userFile, "")
	if err != nil {
		return Saved{}, err
	}
	before, changes := keysOf(s.Guard), keysOf(guard)
	for key := range before {
		if _, isKept := changes[key]; !isKept {
			changes[key] = nil
		}
	}
	maps.DeleteFunc(changes, func(key string, value any) bool { return value == before[key] })
	d.merge(d.document.Root(), "", map[string]any{guardKey: changes})
	if len(d.changes) == 0 {
		return Saved{}, nil
	}
	return e.save(d, "changed the guard")
}

// keysOf returns what a guard sets, as a file has it.
func keysOf(guard model.Guard) (keys map[string]any) {
	encoded, _ := json.Marshal(guard) // numbers and a word always encode
	_ = json.Unmarshal(encoded, &keys)
	return keys
}
