package common

import (
	"encoding/json"
	"path/filepath"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/tools"
)

// PluginEdit is what set-up and doctor call the plugin.
const PluginEdit = "plugin"

// SettingsFolder returns the folder of the user's OpenCode settings.
func SettingsFolder(env model.Env) string {
	return filepath.Join(env.Folder("XDG_CONFIG_HOME", ".config"), "opencode")
}

// PluginEdits put a version's plugin in a folder, given its files and the path of covey.
func PluginEdits(folder string, files []PluginFile, covey string) (edits []harness.Edit) {
	place := append([]string{"HOME"}, Info().FolderVariables...)
	config, _ := json.MarshalIndent(map[string]any{"covey": covey, "tools": tools.All(), "place": place}, "", "  ") // plain data
	for _, file := range append([]PluginFile{{"config.json", append(config, '\n')}}, files...) {
		edits = append(edits, harness.Edit{
			Name: PluginEdit, Path: filepath.Join(folder, file.Name), Owned: true,
			Install: func([]byte) ([]byte, error) { return file.Content, nil },
			Remove:  func([]byte) ([]byte, error) { return nil, nil },
		})
	}
	return edits
}
