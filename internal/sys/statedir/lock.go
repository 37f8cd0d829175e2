package statedir

import (
	"errors"
	"os"
	"strconv"
	"syscall"
)

// LockFile returns the path of the file that the owner locks, and writes its pid in.
func (d Dir) LockFile() string { return d.Path("daemon.lock") }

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
	lock := &Lock{file}
	if err := lock.Sign(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return lock, nil
}

// File returns the lock's file. A process that inherits it shares the lock.
func (l *Lock) File() *os.File { return l.file }

// InheritLock returns the lock that came with another's File.
func InheritLock(file *os.File) *Lock { return &Lock{file} }

// Sign names this process as the lock's holder.
func (l *Lock) Sign() error {
	if err := l.file.Truncate(0); err != nil {
		return err
	}
	_, err := l.file.WriteAt([]byte(strconv.Itoa(os.Getpid())), 0)
	return err
}

func (d Dir) flock(flags, how int) (*os.File, error) {
	file, err := os.OpenFile(d.LockFile(), flags, 0o600)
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

// Owner reports whether the folder's lock is held, and the id that its holder has written there.
func (d Dir) Owner() (pid int, held bool) {
	file, err := d.flock(os.O_RDONLY, syscall.LOCK_SH)
	if err == nil {
		_ = file.Close() // it was only a probe
	}
	if !errors.Is(err, ErrLocked) {
		return 0, false
	}
	written, _ := os.ReadFile(d.LockFile())
	pid, _ = strconv.Atoi(string(written)) // zero until a new owner has written it
	return pid, true
}

// OwnedBy reports whether a process holds the folder's lock.
func (d Dir) OwnedBy(pid int) bool {
	owner, held := d.Owner()
	return held && owner == pid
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
