package config

import (
	"slices"

	"covey/internal/model"
)

// guard tells which values of a key a project may set only with the user's trust.
type guard[T any] struct {
	// effect ends the sentence "ignored KEY, which …".
	effect string
	grants func(user *Settings, before, after T) bool
}

// guardedBy makes a form ignore what an untrusted project may not set. An
// ignored value must still be valid, so that trust never breaks a file.
func (f form[T]) guardedBy(g guard[T]) form[T] {
	return form[T]{f.schema, func(v value, into *T) error {
		after := *into
		if err := f.decode(v, &after); err != nil {
			return err
		}
		if !v.src.isProject() || !g.grants(v.src.user, *into, after) || v.src.grant(v.place(), v.key, g.effect) {
			*into = after
		}
		return nil
	}}
}

// userOnly makes a form for what is the same across the machine.
func (f form[T]) userOnly() form[T] {
	return form[T]{f.schema, func(v value, into *T) error {
		if v.src.isProject() {
			v.src.warn("%s: ignored %s, which a project cannot set. Move it to your own covey.json.", v.place(), v.key)
			return nil
		}
		return f.decode(v, into)
	}}
}

const (
	redefinesAgent   = "redefines a built-in agent or one of yours"
	grantsPermission = "grants a permission"
)

// above guards a limit. A ceiling of zero is no limit at all.
func above[T ~int | ~int64](ceiling func(user *Settings) T) guard[T] {
	return guard[T]{"raises a limit", func(user *Settings, _, after T) bool {
		return ceiling(user) != 0 && after > ceiling(user)
	}}
}

var (
	looserPolicy = guard[model.Policy]{grantsPermission, func(user *Settings, _, after model.Policy) bool {
		strictestFirst := []model.Policy{model.PolicyDeny, model.PolicyAsk, model.PolicyAllow}
		return slices.Index(strictestFirst, after) > slices.Index(strictestFirst, user.Permissions)
	}}

	toolGivenBack = guard[bool]{"grants a tool", func(_ *Settings, deniedBefore, deniedAfter bool) bool {
		return deniedBefore && !deniedAfter
	}}

	anyRetries = guard[int]{"raises a limit", func(_ *Settings, _, after int) bool { return after > 0 }}

	// One of the user's agents may have permissions and limits that the project's lacks.
	usersAgent = guard[string]{"hands the task to one of your agents", func(user *Settings, _, name string) bool {
		agent, _ := user.Agent(name)
		return user.defines(name) && agent.Source != builtInSource
	}}

	recursionOn = guard[bool]{"turns recursion on", func(_ *Settings, before, after bool) bool {
		return after && !before
	}}

	widerMode = guard[model.RecursionMode]{"widens recursion", func(_ *Settings, before, after model.RecursionMode) bool {
		return before != "" && before != model.RecursionBoth && after != before
	}}

	moreAgents = guard[[]string]{"widens recursion", func(_ *Settings, before, after []string) bool {
		isNew := func(name string) bool { return !slices.Contains(before, name) }
		return len(before) > 0 && slices.ContainsFunc(after, isNew)
	}}
)
