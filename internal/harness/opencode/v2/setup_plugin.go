package v2

import (
	"path/filepath"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/model"
)

var _ harness.Installer = (*Harness)(nil)

// Edits implements harness.Installer. OpenCode loads each folder in "plugins", at once
// and with no entry in its settings. 1.x loads only the files there, and so not this.
func (*Harness) Edits(env model.Env, covey string) []harness.Edit {
	return common.PluginEdits(filepath.Join(common.SettingsFolder(env), "plugins", "covey"), pluginWith("user.ts"), covey)
}
