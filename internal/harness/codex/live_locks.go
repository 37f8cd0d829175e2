package codex

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"
)

const locksFolder = "thread-writer-locks"

// lockFile is the path of the file that a thread's writer locks. A writer that is killed leaves it behind.
type lockFile string

// lockFiles returns the lock files of a Codex home by thread. An ephemeral thread has none.
func lockFiles(home string) map[string]lockFile {
	dir := filepath.Join(home, locksFolder)
	entries, _ := os.ReadDir(dir) // without the folder, no thread is alive
	files := make(map[string]lockFile, len(entries))
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), ".lock"); ok && uuid.Validate(id) == nil {
			files[id] = lockFile(filepath.Join(dir, entry.Name()))
		}
	}
	return files
}
