package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/model"
)

// A harness may lack a capability. What was asked for, and needs it, is then refused.
// What holds by default is only warned of, or such a harness could run nothing.

// checkCapabilities refuses a profile whose harness cannot hold a worker to all that was asked for.
// The worker has the limits of the first agent, also when a fallback runs it.
func (p Profile) checkCapabilities(parent Parent, req Request, first model.Agent) error {
	return cmp.Or(
		p.CheckLimits(*cmp.Or(req.AskedLimits, &req.Limits)),
		p.checkUsage(first.Limits, "agent "+first.Name+"'s", "Remove that limit from the agent, or choose another harness."),
		p.checkUsage(parent.Limits.Except(req.Settings.Limits), "the tree's", "Choose another harness, or start the tree without that limit."),
		p.checkTools(),
		p.checkDepth(),
	)
}

// CheckLimits refuses limits that a request names, if the profile's harness cannot hold a worker to them.
func (p Profile) CheckLimits(asked model.Limits) error {
	if key := p.unenforceable(asked); key != "" {
		return p.refuseLimit(key).WithFix("Leave that limit out, or choose another harness. The time limit always holds.").At("limits." + key)
	}
	return nil
}

func (p Profile) checkUsage(limits model.Limits, whose, fix string) error {
	if key := p.unenforceable(limits); key != "" {
		return p.refuseLimit(whose+" "+key).WithFix("%s", fix).At("harness")
	}
	return nil
}

func (p Profile) refuseLimit(name string) *model.Error {
	return model.Invalid("covey cannot enforce %s on %s, which does not report the usage of each model call", name, p.Harness)
}

// unenforceable returns the key of a limit that is set and would not hold, or "".
func (p Profile) unenforceable(limits model.Limits) string {
	switch {
	case p.reportsUsage():
	case limits.MaxTokens > 0:
		return "max_tokens"
	case limits.MaxTotalTokens > 0:
		return "max_total_tokens"
	case limits.MaxCost > 0:
		return "max_cost"
	}
	return ""
}

// reportsUsage reports whether covey learns of each model call of the profile's workers as it ends.
func (p Profile) reportsUsage() bool { return p.Driver.Info().Can(harness.CapabilityUsage) }

// ReportsUsage reports whether limits on tokens and cost hold on a harness, which is built in or among those added.
func (p Planner) ReportsUsage(harnessName string, added harness.Commands) bool {
	return slices.ContainsFunc(p.Drivers(added), func(driver harness.Driver) bool {
		info := driver.Info()
		return info.Name == harnessName && info.Can(harness.CapabilityUsage)
	})
}

// checkTools has no default to warn of: tools are withheld only by an agent's definition, or by its parent's.
func (p Profile) checkTools() error {
	if p.Driver.Info().Can(harness.CapabilityReadOnly) || !p.Tools.Withholds() {
		return nil
	}
	goal := "withhold tools from agent " + p.Name
	if p.Tools.ReadOnly() {
		goal = "keep agent " + p.Name + " read-only"
	}
	return model.Invalid("covey cannot %s on %s, which offers a worker all its tools", goal, p.Harness).
		WithFix("Choose another harness, or an agent that may use every tool.").At("harness")
}

func (p Profile) checkDepth() error {
	var key string
	switch {
	case p.Driver.Info().Can(harness.CapabilityDepth):
		return nil
	case p.Recursion.IsForbidden:
		key = "enabled"
	case len(p.Recursion.AllowedAgents) > 0:
		key = "allowed_agents"
	default:
		return nil
	}
	return model.Invalid("covey cannot enforce agent %s's recursion.%s on %s, which may start agents of its own", p.Name, key, p.Harness).
		WithFix("Remove that key from the agent, or choose another harness.").At("harness")
}

// capabilityWarnings names, in one warning, the defaults that do not hold on the profile's harness.
func (p Profile) capabilityWarnings() []string {
	var gaps []string
	if !p.reportsUsage() {
		gaps = append(gaps, "limits on tokens and cost do not hold, and totals are a lower bound")
	}
	if !p.Driver.Info().Can(harness.CapabilityDepth) {
		gaps = append(gaps, "a worker may start agents that covey does not see")
	}
	if len(gaps) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("on %s, %s. The time limit holds.", p.Harness, strings.Join(gaps, "; "))}
}
