// Package copilot is all that covey knows of GitHub Copilot CLI.
package copilot

import "covey/internal/harness"

// Name is the harness's name in covey.
const Name = "copilot"

// Harness is Copilot CLI.
type Harness struct{}

// New returns the harness.
func New() *Harness { return &Harness{} }

// Info describes the program.
func (*Harness) Info() harness.Info {
	return harness.Info{
		Name:          Name,
		Install:       "npm install -g @github/copilot",
		OldestRelease: "1.0.102",
		NewestRelease: "1.0.102",
	}
}
