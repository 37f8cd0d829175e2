// Package program finds covey-fleet, the second program, which has Temporal's SDK so that covey need not load it.
package program

import (
	"os"
	"os/exec"
	"path/filepath"

	"covey/internal/model"
)

// Name is that of the program's file.
const Name = "covey-fleet"

// Find returns the path of covey-fleet: beside this program, or else on env's PATH.
func Find(env model.Env) (string, error) {
	dirs := filepath.SplitList(env.Get("PATH"))
	if self, err := os.Executable(); err == nil {
		dirs = append([]string{filepath.Dir(self)}, dirs...)
	}
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, Name)); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return "", model.Invalid("a fleet needs the program %s, which is neither beside covey nor on the PATH", Name).
		WithFix(`It is in covey's archives and its .deb, and "make install" builds it. Put it beside covey.`)
}
