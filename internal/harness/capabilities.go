package harness

import "slices"

// Capability is something that covey can do for a worker only with its harness's help.
// The time limit needs none, since covey can always end a process. The planner refuses or warns of what a harness lacks.
type Capability string

// The capabilities.
const (
	// CapabilityUsage is a report of each model call's tokens as the call ends. Limits on tokens and cost need it.
	// A driver without it emits a partial call instead, which makes every total a lower bound.
	CapabilityUsage Capability = "usage"
	// CapabilityReadOnly is withholding tools, such as those that edit or run commands.
	CapabilityReadOnly Capability = "read_only"
	// CapabilityDepth is withholding the harness's own tools for starting agents, so that covey sees every level of a tree.
	CapabilityDepth Capability = "depth"
	// CapabilityInstructions is taking an agent's instructions apart from the prompt. Without it they lead the first prompt.
	CapabilityInstructions Capability = "instructions"
)

// Can reports whether the harness's workers have a capability.
func (i Info) Can(c Capability) bool { return !slices.Contains(i.Lacks, c) }
