package common

import (
	"cmp"
	"path/filepath"

	"covey/internal/model"
)

// DatabasePath returns where OpenCode keeps its sessions.
func DatabasePath(env model.Env) string {
	name := env.Get("OPENCODE_DB")
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(DataFolder(env), cmp.Or(name, DefaultDatabase))
}

// DefaultDatabase is the name of the database in the data folder.
const DefaultDatabase = "opencode.db"

// DataFolder returns the folder of OpenCode's data.
func DataFolder(env model.Env) string {
	return filepath.Join(env.Folder("XDG_DATA_HOME", ".local/share"), "opencode")
}
