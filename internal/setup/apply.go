package setup

import (
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"

	"covey/internal/model"
	"covey/internal/sys/safefile"
	"covey/internal/sys/statedir"
)

const maxFileSize = 64 << 20

// Apply makes a change, after a backup. It refuses if the file is no longer as
// it was when the change was planned. A harness's own state is instead changed
// as it now is, and has no backup.
func (c *Change) Apply(dir statedir.Dir) error {
	if c.excerpt != nil {
		c.rebase()
	} else if c.before != nil {
		if err := c.backUp(dir); err != nil {
			return model.Invalid("cannot back up %s, so it is left alone: %v", c.Path, err).WithFix("Check that you can write to %s.", dir)
		}
	}
	err := c.write()
	if c.ownsFile && c.after == nil {
		_ = syscall.Rmdir(filepath.Dir(c.Path)) // which succeeds after the last file
	}
	if _, explained := errors.AsType[*model.Error](err); err != nil && !explained {
		return model.Invalid("cannot change %s: %v", c.Path, safefile.Cause(err)).
			WithFix(`Make it and its folder writable, or make the change that "covey setup --dry-run" shows by hand.`)
	}
	return err
}

// rebase bases the change on the file as it now is. If it cannot, write finds the file changed.
func (c *Change) rebase() {
	now, err := read(c.Path)
	if err != nil {
		return
	}
	if after, err := c.redo(now); err == nil {
		c.before, c.after = now, after
	}
}

func (c *Change) write() error {
	return safefile.Replace(c.Path, c.after, func() error {
		if now, err := read(c.Path); err != nil || !sameFile(now, c.before) {
			return model.Conflict("%s has changed meanwhile, and is left alone", c.Path).WithFix("Run the command again.")
		}
		return nil
	})
}

// read returns nil if there is no file.
func read(path string) ([]byte, error) {
	content, err := safefile.Read(path, maxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}
