// Package version identifies this binary.
package version

import (
	"os"
	"sync"

	"covey/internal/model"
)

// Version is set by the Makefile, from the file VERSION and the commit.
var Version = "dev"

// Build returns what identified this binary when it was first called. The time
// is zero if the binary's file is gone.
var Build = sync.OnceValue(func() model.Build {
	build := model.Build{Version: Version}
	if info, err := os.Stat(Program()); err == nil {
		build.Time = info.ModTime().UTC()
	}
	return build
})

// Program returns the path that this binary had when it was first called, or else its bare name.
var Program = sync.OnceValue(func() string {
	if path, err := os.Executable(); err == nil {
		return path
	}
	return "covey"
})
