package harness

import "covey/internal/text"

// Sizes of the previews that the store keeps of a step, in characters.
const (
	labelLength  = 100
	outputLength = 120
)

// Label shortens text to a step's label.
func Label(s string) string { return text.Line(s, labelLength) }

// Preview shortens a tool's output to what a step keeps of it.
func Preview(s string) string { return text.Line(s, outputLength) }

// ToolLabel names a tool call by its tool and subject: "Edit parser.go".
func ToolLabel(tool, subject string) string { return Label(tool + " " + Label(subject)) }
