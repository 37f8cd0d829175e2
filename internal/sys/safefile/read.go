package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// MaxForeignSize bounds a file of another program's that is read whole.
const MaxForeignSize = 64 << 20

// Read reads a regular file of at most maxSize, which is whole megabytes. A pipe or a device would never end.
func Read(path string, maxSize int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() > maxSize:
		return nil, fmt.Errorf("larger than %d MB", maxSize>>20)
	}
	return os.ReadFile(path)
}

// Cause strips an error of its operation and path, for a message that names the file itself.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
