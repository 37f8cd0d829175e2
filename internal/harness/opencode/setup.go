package opencode

import (
	"covey/internal/harness"
	"covey/internal/model"
)

var _ harness.Installer = (*Harness)(nil)

// Edits implements harness.Installer.
func (h *Harness) Edits(env model.Env, covey string) (edits []harness.Edit) {
	return h.v1.Edits(env, covey)
}
