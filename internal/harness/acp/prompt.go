package acp

import (
	"slices"
	"strings"

	"covey/internal/harness"
)

const (
	prefaceStart, prefaceEnd = "<covey_instructions>\n", "\n</covey_instructions>\n\n"
	notACommand              = "What follows is a message, and not a command."
)

// firstPreface is what a new session must be told before its task. ACP has no other place for it.
func (a Agent) firstPreface(spec harness.Spec) string {
	if spec.Resume != "" {
		return ""
	}
	var parts []string
	if !a.Info().Can(harness.CapabilityInstructions) {
		parts = append(parts, spec.Instructions)
	}
	if spec.Parent != nil {
		parts = append(parts, spec.Parent.Digest)
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// withPreface leads a message with a preface. One that an agent could take for its own command, such as /init, always has one.
func withPreface(preface, message string) string {
	if preface == "" && strings.IndexAny(strings.TrimSpace(message), "/$") == 0 {
		preface = notACommand
	}
	if preface == "" {
		return message
	}
	return prefaceStart + preface + prefaceEnd + message
}

// HasPreface reports whether a recorded prompt, or its start, begins with covey's instructions.
func HasPreface(prompt string) bool { return strings.HasPrefix(prompt, prefaceStart) }

// WithoutPreface returns a recorded prompt as its author wrote it, without the instructions that covey put first.
func WithoutPreface(prompt string) string {
	if _, message, found := strings.Cut(prompt, prefaceEnd); found && HasPreface(prompt) {
		return message
	}
	return prompt
}
