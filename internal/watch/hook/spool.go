package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"

	"covey/internal/model"
	"covey/internal/sys/statedir"
)

// The spool is two files of JSON lines. When the newer is full, it replaces the older.
const (
	newerFile   = "hooks.spool"
	olderFile   = "hooks.spool.old"
	lockFile    = "hooks.lock"
	maxFileSize = 1 << 20
)

func spool(dir statedir.Dir, s model.SpooledHook) error {
	line, err := json.Marshal(s)
	if err != nil {
		return err
	}
	// The line feed comes first, so a line that was cut short spoils no other.
	line = append([]byte{'\n'}, line...)
	if len(line) > maxFileSize {
		return fmt.Errorf("an event of %d bytes is too large for the spool", len(line))
	}
	if err := dir.Create(); err != nil {
		return err
	}
	lock, err := lockSpool(dir)
	if err != nil {
		return err
	}
	defer lock.Close()

	path := dir.Path(newerFile)
	if info, err := os.Stat(path); err == nil && info.Size()+int64(len(line)) > maxFileSize {
		if err := os.Rename(path, dir.Path(olderFile)); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(line)
	return errors.Join(err, file.Close())
}

// lockSpool waits for the spool, which is the caller's until it closes the file.
func lockSpool(dir statedir.Dir) (*os.File, error) {
	file, err := os.OpenFile(dir.Path(lockFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Drain empties the spool, and returns its events, oldest first. None of the events Waits.
// It costs next to nothing if the spool is empty.
func Drain(dir statedir.Dir) (events []model.SpooledHook) {
	for line := range bytes.Lines(emptySpool(dir)) {
		var s model.SpooledHook
		if json.Unmarshal(line, &s) == nil {
			events = append(events, s)
		}
	}
	slices.SortStableFunc(events, func(a, b model.SpooledHook) int { return a.Event.Sign.Time.Compare(b.Event.Sign.Time) })
	return events
}

// emptySpool returns the spool's lines. What it cannot remove stays for the next time.
func emptySpool(dir statedir.Dir) (lines []byte) {
	if _, err := os.Stat(dir.Path(newerFile)); err != nil {
		return nil
	}
	lock, err := lockSpool(dir)
	if err != nil {
		return nil
	}
	defer lock.Close()
	for _, path := range []string{dir.Path(olderFile), dir.Path(newerFile)} {
		if data, err := os.ReadFile(path); err == nil && os.Remove(path) == nil {
			lines = append(lines, data...)
		}
	}
	return lines
}
