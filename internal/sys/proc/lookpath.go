package proc

import (
	"os/exec"
	"path/filepath"

	"covey/internal/model"
)

// LookPath finds a program on the PATH of env, which need not be this
// process's. Relative entries are skipped: they would run a repository's file.
func LookPath(env model.Env, name string) (path string, ok bool) {
	if filepath.IsAbs(name) {
		path, err := exec.LookPath(name)
		return path, err == nil
	}
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, true
		}
	}
	return "", false
}
