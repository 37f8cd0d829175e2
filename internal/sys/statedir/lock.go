package statedir

import (
	"errors"
	"os"
	"strconv"
	"syscall"
)

const lockName = "daemon.lock"

// ErrLocked says that another process owns the folder.
var ErrLocked = errors.New("another daemon owns the state folder")

// Lock makes one process the owner of a state folder, until it releases the lock or dies.
type Lock struct{ file *os.File }

// Lock takes the folder's lock, or returns ErrLocked.
func (d Dir) Lock() (*Lock, error) {
	file, err := d.flock(os.O_RDWR|os.O_CREATE, syscall.LOCK_EX)
	if err != nil {
		return nil, err
	}
	err = file.Truncate(0)
	if err == nil {
		_, err = file.WriteString(strconv.Itoa(os.Getpid()))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Lock{file}, nil
}

func (d Dir) flock(flags, how int) (*os.File, error) {
	file, err := os.OpenFile(d.Path(lockName), flags, 0o600)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB)
	if err == nil {
		return file, nil
	}
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = ErrLocked
	}
	return nil, errors.Join(err, file.Close())
}

// OwnedBy reports whether a process holds the folder's lock.
func (d Dir) OwnedBy(pid int) bool {
	file, err := d.flock(os.O_RDONLY, syscall.LOCK_SH)
	if err == nil {
		_ = file.Close() // it was only a probe
	}
	owner, _ := os.ReadFile(d.Path(lockName)) // without the file there is no owner
	return errors.Is(err, ErrLocked) && string(owner) == strconv.Itoa(pid)
}

// Lost reports whether the folder has been removed or replaced.
func (l *Lock) Lost() bool {
	held, err := l.file.Stat()
	if err != nil {
		return false
	}
	present, err := os.Stat(l.file.Name())
	return errors.Is(err, os.ErrNotExist) || err == nil && !os.SameFile(held, present)
}

// Release gives up the folder.
func (l *Lock) Release() error { return l.file.Close() }
