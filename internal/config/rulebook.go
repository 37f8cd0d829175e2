package config

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"sync"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/policy/rule"
	"covey/internal/sys/safefile"
	"covey/internal/sys/statedir"
)

// Rulebook judges tool calls by the rules in the settings as they are now, and by those
// that a person has given for a tree, which it keeps in memory. It is safe for concurrent use.
type Rulebook struct {
	Harnesses []harness.Harness
	// Trusted returns what a Loader needs. Without it, no project is trusted.
	Trusted func(context.Context) (map[string]string, error)

	mu sync.Mutex
	// lastRead has the denials that hold while a file cannot be read, so that breaking it lifts none.
	lastRead  map[settingsPlace][]model.Rule
	treeRules []model.Rule
}

type settingsPlace struct{ userFile, dir string }

// Subject is the run whose call is judged.
type Subject struct {
	// Env locates the user's settings.
	Env model.Env
	// Dir is the run's own folder. If that is in a worktree, Origin is the one of the user's checkout whose settings hold.
	Dir, Origin string
	// Tree is the id of the root of the run's tree.
	Tree    string
	Watched bool
}

// Judge returns what the rules make of an ask, or nil unless it is for a tool call with structured input.
func (b *Rulebook) Judge(ctx context.Context, subject Subject, ask model.Ask) *model.Ruling {
	if ask.Kind != model.AskPermission || ask.Input == nil || !filepath.IsAbs(subject.Dir) {
		return nil
	}
	rules, err := b.read(ctx, subject.Env, cmp.Or(subject.Origin, subject.Dir))
	if err != nil {
		return &model.Ruling{Finding: model.FindingUnsure, Reason: "the rules cannot be read: " + err.Error()}
	}
	rules = slices.DeleteFunc(slices.Concat(rules, b.TreeRules()), func(r model.Rule) bool {
		return subject.Watched && !r.Watched || r.Tree != "" && r.Tree != subject.Tree
	})
	return new(rule.Set{Rules: rules, Scope: b.scopeOf(subject)}.Judge(ask.Tool, *ask.Input))
}

func (b *Rulebook) read(ctx context.Context, env model.Env, dir string) ([]model.Rule, error) {
	settings, err := b.load(ctx, env, dir)
	place := settingsPlace{UserFile(env), dir}
	b.mu.Lock()
	defer b.mu.Unlock()
	if err != nil {
		if denials, wasRead := b.lastRead[place]; wasRead {
			return denials, nil
		}
		return nil, err
	}
	if b.lastRead == nil {
		b.lastRead = map[settingsPlace][]model.Rule{}
	}
	b.lastRead[place] = slices.DeleteFunc(slices.Clone(settings.Rules), func(r model.Rule) bool { return r.Decision != model.PolicyDeny })
	return settings.Rules, nil
}

func (b *Rulebook) load(ctx context.Context, env model.Env, dir string) (_ *Settings, err error) {
	loader := Loader{Harnesses: b.Harnesses}
	if b.Trusted != nil {
		if loader.Trusted, err = b.Trusted(ctx); err != nil {
			return nil, err
		}
	}
	return loader.Load(env, dir)
}

func (b *Rulebook) scopeOf(subject Subject) rule.Scope {
	folders := foldersOf(subject.Dir)
	scope := rule.Scope{
		Dir: folders[0], Root: folders[len(folders)-1], Home: cmp.Or(subject.Env.Get("HOME"), "/"),
		SettingsNames: []string{".covey", fileName}, Readlink: safefile.LinkTarget,
	}
	for _, h := range b.Harnesses {
		scope.SettingsNames = append(scope.SettingsNames, h.Info().SettingsNames...)
	}
	paths := []string{UserFile(subject.Env)}
	for _, name := range append(harness.FolderVariables(b.Harnesses), statedir.Variable, "XDG_STATE_HOME") {
		if name != "HOME" {
			paths = append(paths, subject.Env.Get(name))
		}
	}
	scope.SettingsPaths = slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
	return scope
}

// AddTreeRules keeps some allowances for a tree, until the process ends.
func (b *Rulebook) AddTreeRules(tree string, watched bool, rules []model.Rule) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range rules {
		r.Tree, r.Watched = tree, watched
		if !slices.Contains(b.treeRules, r) {
			b.treeRules = append(b.treeRules, r)
		}
	}
}

// RemoveTreeRule takes back a rule that was given for a tree, and reports whether there was one.
func (b *Rulebook) RemoveTreeRule(removed model.Rule) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	before := len(b.treeRules)
	b.treeRules = slices.DeleteFunc(b.treeRules, func(r model.Rule) bool { return r == removed })
	return len(b.treeRules) < before
}

// TreeRules returns the rules of all trees.
func (b *Rulebook) TreeRules() []model.Rule {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.treeRules)
}
