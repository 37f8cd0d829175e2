package common

import (
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/model"
)

// CheckParent reports why a session cannot have an OpenCode subagent.
func CheckParent(parent *harness.Parent) error {
	switch {
	case parent == nil || parent.SessionID == "":
		return model.Invalid("a subagent needs a parent session").WithFix("Name one, or use the kind agent.").WithFlag("--parent").At("parent")
	case parent.Harness != Name:
		return model.Invalid("an OpenCode subagent cannot be the child of a %s session", parent.Harness).
			WithFix("Use the kind agent, or a parent in OpenCode.").At("parent")
	}
	return nil
}

// Briefing is a subagent's first message, which costs no model call.
func Briefing(spec harness.Spec) string {
	paragraphs := []string{
		"You are a subagent. The next message is your task, and your last reply goes back to the session that gave it.",
		spec.Instructions, spec.Parent.Digest,
	}
	paragraphs = slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" })
	return strings.Join(paragraphs, "\n\n")
}
