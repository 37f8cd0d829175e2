package codex

import (
	"os"

	"golang.org/x/sys/unix"
)

// lockHolders returns the locks that are held, each with pid 0: macOS
// tells of a flock without its being tried, but does not name the holder.
func lockHolders(files map[string]lockFile) map[string]int {
	holders := map[string]int{}
	for id, file := range files {
		if file.isHeld() {
			holders[id] = 0
		}
	}
	return holders
}

func (f lockFile) isHeld() bool {
	file, err := os.Open(string(f))
	if err != nil {
		return false
	}
	defer file.Close()
	query := unix.Flock_t{Type: unix.F_RDLCK}
	return unix.FcntlFlock(file.Fd(), unix.F_GETLK, &query) == nil && query.Type != unix.F_UNLCK
}
