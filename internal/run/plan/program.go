package plan

import (
	"os"

	"covey/internal/model"
	"covey/internal/sys/proc"
)

// Program is a harness's executable, as it was at one time. An upgrade makes it another.
type Program struct {
	// Path is absolute.
	Path string
	// Modified is in nanoseconds since 1970.
	Size, Modified int64
}

// findProgram looks for a program on the PATH of env.
func findProgram(env model.Env, name string) (_ Program, found bool) {
	path, found := proc.LookPath(env, name)
	if !found {
		return Program{}, false
	}
	info, err := os.Stat(path)
	if err != nil {
		return Program{}, false
	}
	return Program{Path: path, Size: info.Size(), Modified: info.ModTime().UnixNano()}, true
}
