package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"covey/internal/model"
	"covey/internal/text"
)

const (
	// includeName is a file at the top of a checkout, with patterns like those of worktree.copy.
	includeName    = ".worktreeinclude"
	maxIncludeSize = 64 << 10

	// The most that one worktree gets from the checkout.
	maxCopies, maxCopiedBytes = 10_000, 512 << 20
)

// readInclude returns the patterns of a checkout's own list.
func readInclude(top string) (patterns []string, err error) {
	name := filepath.Join(top, includeName)
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err == nil && (!info.Mode().IsRegular() || info.Size() > maxIncludeSize):
		return nil, model.Invalid("%s is not a file of at most %s", name, humanize.IBytes(maxIncludeSize)).WithFix("Give it one pattern a line, as in .gitignore.")
	}
	data, err := os.ReadFile(name)
	var content string
	if err == nil {
		content, err = text.Decode(data)
	}
	if err != nil {
		return nil, model.Invalid("cannot read %s: %v", name, err).WithFix("Save it as UTF-8 text that you may read.")
	}
	lines := strings.FieldsFunc(content, func(r rune) bool { return r == '\n' || r == '\r' })
	return slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" || line[0] == '#' }), nil
}

// copyFromCheckout copies the ignored files that the worktree's patterns match, unless it has files of those names.
func (f *folder) copyFromCheckout(ctx context.Context, checkout git) (warnings []string, err error) {
	if len(f.w.Setup.Copy) == 0 {
		return nil, nil
	}
	if isGone(checkout.dir) {
		return []string{"nothing is copied to the worktree, since " + checkout.dir + " is gone"}, nil
	}
	names, passedOver, err := f.matchCopies(ctx, checkout)
	if err != nil {
		return nil, err
	}
	if len(passedOver) > 0 {
		warnings = append(warnings, "not copied to the worktree, which gets only files that git ignores: "+text.Line(strings.Join(passedOver, ", "), failureLength))
	}
	// Through roots, no link leads out of the checkout or the worktree.
	from, err := os.OpenRoot(checkout.dir)
	if err != nil {
		return warnings, err
	}
	defer from.Close()
	to, err := os.OpenRoot(f.w.Path)
	if err != nil {
		return warnings, err
	}
	defer to.Close()
	if err := checkCopySize(from, names); err != nil {
		return warnings, err
	}

	// After a failed set-up, the copies are there already.
	names = slices.DeleteFunc(names, func(name string) bool { return !f.local.Copies[path{name}] && !isGone(filepath.Join(f.w.Path, name)) })
	earlier := f.local.Copies
	f.local.Copies = pathSet(names)
	maps.Copy(f.local.Copies, earlier)
	if err := f.save(); err != nil {
		return warnings, err
	}
	for _, name := range names {
		if f.local.IgnoredWork[path{name}] {
			continue
		}
		if err := cmp.Or(context.Cause(ctx), copyFile(from, to, name)); err != nil {
			return warnings, fmt.Errorf("copy %s from the checkout: %w", name, err)
		}
	}
	return warnings, nil
}

// matchCopies has git match the patterns. Of the untracked files that they match, it passes over those that git does not ignore, and repositories.
func (f *folder) matchCopies(ctx context.Context, checkout git) (names, passedOver []string, err error) {
	patterns := filepath.Join(f.gitDir, "covey-copy")
	if err := os.WriteFile(patterns, []byte(strings.Join(f.w.Setup.Copy, "\n")+"\n"), 0o600); err != nil {
		return nil, nil, err
	}
	matched, err := checkout.paths(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+patterns)
	if err != nil {
		return nil, nil, err
	}
	unignored, err := checkout.paths(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	isUnignored := pathSet(unignored)
	for _, name := range matched {
		if isUnignored[path{name}] || strings.HasSuffix(name, "/") {
			passedOver = append(passedOver, name)
		} else {
			names = append(names, name)
		}
	}
	return names, passedOver, err
}

func checkCopySize(from *os.Root, names []string) error {
	const fix = "Narrow the patterns, and have worktree.setup make or link the rest."
	if len(names) > maxCopies {
		return model.Invalid("worktree.copy and %s match %s, and the limit is %s", includeName, text.Plural(len(names), "file"), text.Count(maxCopies)).WithFix(fix)
	}
	var size int64
	for _, name := range names {
		if info, err := from.Lstat(name); err == nil { // the copy reports a fault
			size += info.Size()
		}
	}
	if size > maxCopiedBytes {
		return model.Invalid("worktree.copy and %s match %s, and the limit is %s", includeName, humanize.IBytes(uint64(size)), humanize.IBytes(maxCopiedBytes)).WithFix(fix)
	}
	return nil
}

// copyFile copies a file with its mode, or a link as a link.
func copyFile(from, to *os.Root, name string) error {
	info, err := from.Lstat(name)
	if err != nil {
		return err
	}
	if err := copyParents(from, to, filepath.Dir(name)); err != nil {
		return err
	}
	if err := to.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if info.Mode().Type() == fs.ModeSymlink {
		target, err := from.Readlink(name)
		if err != nil {
			return err
		}
		return to.Symlink(target, name)
	}
	source, err := from.Open(name)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Chmod(info.Mode().Perm()), copied.Close())
}

// copyParents makes the folders that are missing, each as private as the checkout's.
func copyParents(from, to *os.Root, dir string) error {
	if _, err := to.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	info, err := from.Stat(dir)
	if err != nil {
		return err
	}
	if err := copyParents(from, to, filepath.Dir(dir)); err != nil {
		return err
	}
	return to.Mkdir(dir, info.Mode().Perm()|0o700)
}
