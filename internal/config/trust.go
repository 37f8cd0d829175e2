package config

import (
	"slices"

	"covey/internal/model"
)

// trustRule tells which values of a key a project may set only with the user's trust.
type trustRule[T any] struct {
	// effect ends the sentence "ignored KEY, which …".
	effect     string
	needsTrust func(user *Settings, before, after T) bool
}

// trustedIf makes a spec ignore the values that need trust in an untrusted project. An
// ignored value must still be valid, so that trust never breaks a file.
func (sp spec[T]) trustedIf(rule trustRule[T]) spec[T] {
	return spec[T]{sp.schema, func(v value, into *T) error {
		after := *into
		if err := sp.decode(v, &after); err != nil {
			return err
		}
		needsTrust := v.src.layer.isProject() && rule.needsTrust(v.src.layer.user, *into, after)
		if !needsTrust || v.src.requireTrust(v.position(), v.key, rule.effect) {
			*into = after
		}
		return nil
	}}
}

// userOnly makes a spec ignore its key in a project's file.
func (sp spec[T]) userOnly() spec[T] {
	return spec[T]{sp.schema, func(v value, into *T) error {
		if v.src.layer.isProject() {
			v.src.warn("%s: ignored %s, which a project cannot set. Move it to your own covey.json.", v.position(), v.key)
			return nil
		}
		return sp.decode(v, into)
	}}
}

const grantsPermission = "grants a permission"

// effectOfDefining says why a file needs the user's trust to define an agent, or returns "".
func (l layer) effectOfDefining(name string) string {
	switch {
	case !l.isProject():
		return ""
	case l.user.defines(name):
		return "redefines a built-in agent or one of yours"
	case l.user.userFile.lacks(name):
		return "supplies an agent that your own settings name"
	}
	return ""
}

// raisesLimit needs trust for a value above the user's own. A ceiling of zero is no limit at all.
func raisesLimit[T ~int | ~int64](ceiling func(user *Settings) T) trustRule[T] {
	return trustRule[T]{"raises a limit", func(user *Settings, _, after T) bool {
		return ceiling(user) != 0 && after > ceiling(user)
	}}
}

var (
	loosensPolicy = trustRule[model.Policy]{grantsPermission, func(user *Settings, _, after model.Policy) bool {
		return after.IsLooserThan(user.Permissions)
	}}

	restoresTool = trustRule[bool]{"grants a tool", func(_ *Settings, deniedBefore, deniedAfter bool) bool {
		return deniedBefore && !deniedAfter
	}}

	enablesRetries = trustRule[int]{"raises a limit", func(_ *Settings, _, after int) bool { return after > 0 }}

	// One of the user's agents may have permissions and limits that the project's lacks.
	namesUserAgent = trustRule[string]{"hands the task to one of your agents", func(user *Settings, _, name string) bool {
		agent, _ := user.Agent(name)
		return user.defines(name) && agent.Source != builtInSource
	}}

	enablesRecursion = trustRule[bool]{"turns recursion on", func(_ *Settings, before, after bool) bool {
		return after && !before
	}}

	widensMode = trustRule[model.RecursionMode]{"widens recursion", func(_ *Settings, before, after model.RecursionMode) bool {
		return before != "" && before != model.RecursionBoth && after != before
	}}

	allowsMoreAgents = trustRule[[]string]{"widens recursion", func(_ *Settings, before, after []string) bool {
		isNew := func(name string) bool { return !slices.Contains(before, name) }
		return len(before) > 0 && slices.ContainsFunc(after, isNew)
	}}
)
