// Package setup applies harnesses' edits to their files. It is the only part
// of covey that writes to them, and it knows nothing of their formats.
package setup

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/safefile"
	"covey/internal/sys/statedir"
)

// Change is what is to become of one file.
type Change struct {
	Path string `json:"path"`
	// Diff is one line for a file that is all covey's.
	Diff string `json:"diff"`
	// Backup is where Apply has kept the file as it was.
	Backup string `json:"backup,omitempty"`
	// Approval is what the user has to do in the harness before the change takes effect.
	Approval string `json:"approval,omitempty"`

	// before and after are nil for no file.
	before, after []byte
	ownsFile      bool
	// excerpt is set for a harness's own state, and redo then makes the change anew.
	excerpt func(content []byte) string
	redo    func(content []byte) ([]byte, error)
}

// OwnsFile reports whether all of the file is covey's, as is its folder.
func (c *Change) OwnsFile() bool { return c.ownsFile }

// Install plans the changes that put edits in place, and undo those that are obsolete. It writes nothing.
func Install(edits []harness.Edit) ([]*Change, error) {
	changes, err := plan(edits, func(f fileEdits, content []byte) ([]byte, error) {
		if f[0].Obsolete != "" {
			return f.remove(content)
		}
		return f.inForce(content).install(content)
	})
	for _, change := range changes {
		change.Approval = edits[slices.IndexFunc(edits, func(e harness.Edit) bool { return e.Path == change.Path })].Approval
	}
	return changes, err
}

// Remove plans the changes that undo edits. It writes nothing.
func Remove(dir statedir.Dir, edits []harness.Edit) ([]*Change, error) {
	return plan(edits, func(f fileEdits, content []byte) ([]byte, error) {
		removed, err := f.remove(content)
		if err != nil || sameFile(removed, content) || removed == nil {
			return removed, err
		}
		// Removal cannot know how an empty list was written, or whether it or the
		// file was there at all. A backup does, if nothing else has changed since.
		originals := backups(dir, f.path())
		if !safefile.IsLink(f.path()) {
			originals = append(originals, nil)
		}
		if i := slices.IndexFunc(originals, func(original []byte) bool { return f.isOriginalOf(original, content) }); i >= 0 {
			return originals[i], nil
		}
		return removed, nil
	})
}

func plan(edits []harness.Edit, edit func(fileEdits, []byte) ([]byte, error)) ([]*Change, error) {
	changes := []*Change{}
	for _, f := range byFile(edits) {
		path := f.path()
		if !filepath.IsAbs(path) {
			return nil, model.Invalid("HOME is not set, so covey cannot find %s", path).WithFix("Set HOME.")
		}
		before, err := read(path)
		if err != nil {
			return nil, model.Invalid("cannot read %s: %v", path, safefile.Cause(err)).WithFix("Make it a readable file, and run the command again.")
		}
		after, err := edit(f, before)
		if err != nil {
			return nil, model.Invalid("%s is left alone, as %v", path, err).WithFix("Mend the file, and run the command again.")
		}
		if !sameFile(before, after) {
			change := &Change{Path: path, before: before, after: after, ownsFile: f[0].Owned, excerpt: f[0].Excerpt}
			change.redo = func(content []byte) ([]byte, error) { return edit(f, content) }
			change.Diff = change.describe()
			changes = append(changes, change)
		}
	}
	return changes, nil
}

func (c *Change) describe() string {
	switch {
	case c.excerpt != nil:
		return udiff.Unified(diffLabel(c.Path, c.before), diffLabel(c.Path, c.after), c.excerpt(c.before), c.excerpt(c.after))
	case !c.ownsFile:
		return udiff.Unified(diffLabel(c.Path, c.before), diffLabel(c.Path, c.after), string(c.before), string(c.after))
	case c.after == nil:
		return fmt.Sprintf("- %s (removed)\n", c.Path)
	case c.before == nil:
		return fmt.Sprintf("+ %s (new, %d lines)\n", c.Path, bytes.Count(c.after, []byte("\n")))
	}
	return fmt.Sprintf("+ %s (replaced)\n", c.Path)
}

func diffLabel(path string, content []byte) string {
	if content == nil {
		return "/dev/null"
	}
	return path
}

// sameFile compares contents, of which nil is no file.
func sameFile(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

// fileEdits are the edits of one file.
type fileEdits []harness.Edit

func byFile(edits []harness.Edit) (files []fileEdits) {
	for _, e := range edits {
		if i := slices.IndexFunc(files, func(f fileEdits) bool { return f.path() == e.Path }); i >= 0 {
			files[i] = append(files[i], e)
		} else {
			files = append(files, fileEdits{e})
		}
	}
	return files
}

func (f fileEdits) path() string { return f[0].Path }

func (f fileEdits) install(content []byte) ([]byte, error) {
	for _, e := range f {
		edited, err := e.Install(content)
		if err != nil {
			return nil, err
		}
		content = edited
	}
	return content, nil
}

func (f fileEdits) remove(content []byte) ([]byte, error) {
	for _, e := range slices.Backward(f) {
		edited, err := e.Remove(content)
		if err != nil {
			return nil, err
		}
		content = edited
	}
	return content, nil
}

// isOriginalOf reports whether original has nothing of covey's, and set-up makes content of it.
func (f fileEdits) isOriginalOf(original, content []byte) bool {
	removed, removeErr := f.remove(original)
	installed, installErr := f.inForce(content).install(original)
	return removeErr == nil && installErr == nil && sameFile(removed, original) && sameFile(installed, content)
}
