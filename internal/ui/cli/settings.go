package cli

import (
	"covey/internal/config"
)

// settingsIn reads a directory's settings without the daemon, and so without trust. With no directory, it reads the user's alone.
func (a *App) settingsIn(dir string) (*config.Settings, error) {
	return config.Loader{Harnesses: a.Harnesses("")}.Load(a.Env, dir)
}
