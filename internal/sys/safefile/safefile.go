// Package safefile reads a user's file within bounds, and changes it in one
// step, so that no reader and no crash meets half of it.
package safefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// Replace gives a file new content, or removes it if that is nil. A link stays a link, a file keeps
// its mode, and a new one is private. beforeCommit, unless nil, can still abort the change.
func Replace(path string, content []byte, beforeCommit func() error) error {
	target, err := resolve(path)
	if err != nil {
		return err
	}
	commit := func() error { return os.Remove(target) }
	if content != nil {
		temp, err := WriteTemp(target, content)
		if err != nil {
			return err
		}
		defer os.Remove(temp)
		commit = func() error { return os.Rename(temp, target) }
	}
	if beforeCommit != nil {
		if err := beforeCommit(); err != nil {
			return err
		}
	}
	return commit()
}

// WriteTemp writes a temporary file beside target, with its mode and owner.
func WriteTemp(target string, content []byte) (path string, err error) {
	info, statErr := os.Stat(target)
	if statErr == nil {
		err = unix.Access(target, unix.W_OK) // a rename would ignore the permission
	} else {
		err = os.MkdirAll(filepath.Dir(target), 0o700)
	}
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(filepath.Dir(target), ".covey-*")
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	if statErr == nil {
		if stat, ok := info.Sys().(*syscall.Stat_t); ok {
			_ = file.Chown(int(stat.Uid), int(stat.Gid)) // only root may give a file away
		}
		err = errors.Join(err, file.Chmod(info.Mode().Perm()))
	}
	err = errors.Join(err, file.Sync(), file.Close())
	if err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// resolve follows links, even to a file that is yet to be made.
func resolve(path string) (string, error) {
	const maxLinks = 40
	for range maxLinks {
		if !IsLink(path) {
			return path, nil
		}
		target, err := os.Readlink(path)
		if err != nil {
			return "", err
		}
		if !filepath.IsAbs(target) {
			folder, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				return "", err
			}
			target = filepath.Join(folder, target)
		}
		path = target
	}
	return "", syscall.ELOOP
}

// IsLink reports whether path is a symbolic link.
func IsLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// RealPath resolves links, so that a file has one name however it is reached. A path that leads nowhere stays as it is.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// LinkTarget returns what a symbolic link holds, and "" for a path that is no link or does not exist.
func LinkTarget(path string) (string, error) {
	target, err := os.Readlink(path)
	for _, noLink := range []error{syscall.EINVAL, syscall.ENOENT, syscall.ENOTDIR} {
		if errors.Is(err, noLink) {
			return "", nil
		}
	}
	// A name that is too long names nothing, but a link can lead to a path that is.
	if errors.Is(err, syscall.ENAMETOOLONG) && len(filepath.Base(path)) > longestName {
		return "", nil
	}
	return target, err
}

// longestName is the most that Linux and macOS allow of one name in a path.
const longestName = 255
