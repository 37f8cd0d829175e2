package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"covey/internal/model"
)

const damagedSuffix = ".damaged-"

// ErrDamaged marks a store that cannot be read whole. Open leaves it as it is.
var ErrDamaged = errors.New("the store is damaged")

// SetAside gives a damaged store another name, and returns that.
func SetAside(path string) (string, error) {
	aside := path + damagedSuffix + time.Now().Format(stampLayout)
	for _, suffix := range fileSuffixes {
		if err := os.Rename(path+suffix, aside+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("set the damaged store aside: %w", err)
		}
	}
	return aside, nil
}

// DamagedFiles returns the damaged stores that have been set aside and are still there.
func DamagedFiles(path string) (paths []string) {
	entries, _ := os.ReadDir(filepath.Dir(path)) // the folder holds the open store
	for _, entry := range entries {
		stamp, isAside := strings.CutPrefix(entry.Name(), filepath.Base(path)+damagedSuffix)
		if isAside && len(stamp) == len(stampLayout) {
			paths = append(paths, path+damagedSuffix+stamp)
		}
	}
	return paths
}

// Explain adds the fix to an error that comes from damage to the open store, or from a full disk.
func Explain(err error) error {
	if hasCode(err, sqlite3.SQLITE_FULL) {
		return model.ErrDiskFull()
	}
	if !hasCode(err, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) {
		return err
	}
	return model.AsError(fmt.Errorf("%w: %w", ErrDamaged, err)).WithFix(`Run "covey daemon stop". The next command sets the store aside, and starts a new one.`)
}

// IsUnavailable reports whether an error says that the store can take no write for now, whatever it holds.
func IsUnavailable(err error) bool {
	return hasCode(err, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_READONLY,
		sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_NOMEM, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
}

func hasCode(err error, codes ...int) bool {
	sqliteErr, ok := errors.AsType[*sqlite.Error](err)
	return ok && slices.Contains(codes, sqliteErr.Code()&0xff) // the rest of a code refines it
}
