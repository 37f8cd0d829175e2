package setup

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"covey/internal/sys/safefile"
	"covey/internal/sys/statedir"
)

// Backups are in the state folder, since settings hold secrets and often lie in a repository.
const backupFolder = "backups"

func backupPrefix(path string) string {
	hash := sha256.Sum256([]byte(path))
	return fmt.Sprintf("%s.%x.", filepath.Base(path), hash[:4])
}

func (c *Change) backUp(dir statedir.Dir) error {
	if err := dir.Create(); err != nil {
		return err
	}
	path := filepath.Join(dir.Path(backupFolder), backupPrefix(c.Path)+time.Now().UTC().Format("20060102-150405.000000"))
	draft, err := safefile.WriteTemp(path, c.before)
	if err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	c.Backup = path
	return nil
}

// backups returns the earlier contents of a file, the newest first.
func backups(dir statedir.Dir, path string) (contents [][]byte) {
	files, _ := os.ReadDir(dir.Path(backupFolder)) // there may be none
	for _, file := range slices.Backward(files) {
		if !strings.HasPrefix(file.Name(), backupPrefix(path)) {
			continue
		}
		if content, err := read(filepath.Join(dir.Path(backupFolder), file.Name())); err == nil {
			contents = append(contents, content)
		}
	}
	return contents
}
