package opencode

import (
	"context"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/proc"
)

var _ harness.Installer = (*Harness)(nil)

// Edits implements harness.Installer. They put the installed version's plugin in place of the other's.
func (h *Harness) Edits(env model.Env, covey string) []harness.Edit {
	v1Edits, v2Edits := h.v1.Edits(env, covey), h.v2.Edits(env, covey)
	program, _ := proc.LookPath(env, Name)
	switch h.versions.major(context.Background(), program, env) {
	case 1:
		return append(v1Edits, obsolete(v2Edits, "the plugin for OpenCode 2 is installed, which 1.x ignores")...)
	case 2:
		return append(v2Edits, obsolete(v1Edits, "the plugin for OpenCode 1.x is left from before an upgrade, and OpenCode 2 ignores it")...)
	}
	return append(v2Edits, v1Edits...) // whichever runs finds its own
}

func obsolete(edits []harness.Edit, why string) []harness.Edit {
	for i := range edits {
		edits[i].Obsolete = why
	}
	return edits
}
