package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/sys/safefile"
)

// localName is a file in a worktree's git folder, so it goes when the worktree does.
const localName = "covey.json"

// local is what covey knows of one making of a worktree's folder. Paths are from its top, and a folder's ends in a slash.
type local struct {
	// SettingUp is set while it is being made ready, and Ready once that has succeeded.
	SettingUp, Ready bool
	// Uncommitted is set while the last checkpoint has left work out. A new file may then be that work.
	Uncommitted bool
	// Copies came from the checkout, and are never committed.
	Copies map[path]bool
	// Byproducts are no work for as long as they stay as covey's commands left them.
	Byproducts map[path]stamp
	// IgnoredWork is what git ignored at the last commit, other than byproducts.
	IgnoredWork map[path]bool
	// Conflicts are the files of a merge as git has left them, until somebody has looked at them.
	Conflicts map[path]stamp
}

// path is a file's name as a key in JSON, which would alter one that is not UTF-8.
type path struct{ name string }

func (p path) MarshalText() ([]byte, error) { return []byte(url.PathEscape(p.name)), nil }

func (p *path) UnmarshalText(escaped []byte) (err error) {
	p.name, err = url.PathUnescape(string(escaped))
	return err
}

// stamp changes when a file does, or any file in a folder.
type stamp struct{ Files, Bytes, Newest int64 }

func stampOf(name string) (s stamp) {
	_ = filepath.WalkDir(name, func(_ string, entry fs.DirEntry, err error) error { // what cannot be read is left out
		if err != nil || entry.IsDir() {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			s = stamp{s.Files + 1, s.Bytes + info.Size(), max(s.Newest, info.ModTime().UnixNano())}
		}
		return nil
	})
	return s
}

// folder is a worktree that is there. It tells the work in it from what covey has put there.
type folder struct {
	w      model.Worktree
	git    git
	gitDir string
	local  local
}

func openFolder(ctx context.Context, env model.Env, w model.Worktree) (f *folder, err error) {
	f = &folder{w: w, git: inside(env, w)}
	f.gitDir, err = f.git.output(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil, err
	}
	file := filepath.Join(f.gitDir, localName)
	data, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(data, &f.local)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read %s: %w", file, err)
	}
	return f, nil
}

// lockFolder opens a folder in order to change it.
func (m *Manager) lockFolder(ctx context.Context, env model.Env, w model.Worktree) (f *folder, unlock func(), err error) {
	unlock, err = m.lock(ctx, w.Path)
	if err != nil {
		return nil, nil, err
	}
	f, err = openFolder(ctx, env, w)
	if err != nil {
		unlock()
	}
	return f, unlock, err
}

func (f *folder) save() error {
	data, err := json.Marshal(f.local)
	if err != nil {
		return err
	}
	return safefile.Replace(filepath.Join(f.gitDir, localName), data, nil)
}

// has reports whether git has any of some files of its own, such as MERGE_HEAD.
func (f *folder) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return !isGone(filepath.Join(f.gitDir, name)) })
}

func (f *folder) isByproduct(name string) bool {
	was, isMarked := f.local.Byproducts[path{name}]
	return isMarked && was == stampOf(filepath.Join(f.w.Path, name))
}

// untrackedFiles are those that git neither tracks nor ignores.
type untrackedFiles struct {
	work, repositories []string
	// others are copies and byproducts.
	others []string
}

func (f *folder) untracked(ctx context.Context) (found untrackedFiles, err error) {
	names, err := f.git.paths(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	for _, name := range names {
		switch {
		case f.local.Copies[path{name}] || f.isByproduct(name):
			found.others = append(found.others, name)
		case strings.HasSuffix(name, "/"):
			found.repositories = append(found.repositories, name)
		default:
			found.work = append(found.work, name)
		}
	}
	return found, err
}

func (f *folder) ignored(ctx context.Context) ([]string, error) {
	return f.git.paths(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--no-empty-directory")
}

// ignoredWork returns what git ignores, less the byproducts. A folder such as node_modules is slow to look into, so that takes thorough.
func (f *folder) ignoredWork(ctx context.Context, thorough bool) ([]string, error) {
	names, err := f.ignored(ctx)
	return slices.DeleteFunc(names, func(name string) bool {
		_, isMarked := f.local.Byproducts[path{name}]
		return isMarked && !thorough && strings.HasSuffix(name, "/") || f.isByproduct(name)
	}), err
}

// markIgnoredWork keeps what a worker has made from passing for a byproduct of the next command.
func (f *folder) markIgnoredWork(ctx context.Context) error {
	names, err := f.ignoredWork(ctx, false)
	if err != nil || len(names)+len(f.local.IgnoredWork) == 0 {
		return err
	}
	f.local.IgnoredWork = pathSet(names)
	return f.save()
}

func pathSet(names []string) map[path]bool {
	set := map[path]bool{}
	for _, name := range names {
		set[path{name}] = true
	}
	return set
}

// MarkByproducts is for when a command of covey's has run in a worktree that was committed just before.
// What is untracked now is no work: it is never committed, diffed or counted, unless it is changed later.
// If that commit has failed, it marks nothing.
func (m *Manager) MarkByproducts(ctx context.Context, env model.Env, w model.Worktree) error {
	f, unlock, err := m.lockFolder(ctx, env, w)
	if err != nil {
		return err
	}
	defer unlock()
	if f.local.Uncommitted {
		return nil
	}
	return f.markByproducts(ctx)
}

func (f *folder) markByproducts(ctx context.Context) error {
	found, err := f.untracked(ctx)
	if err != nil {
		return err
	}
	ignored, err := f.ignored(ctx)
	if err != nil {
		return err
	}
	f.local.SettingUp, f.local.Byproducts = false, map[path]stamp{}
	for _, name := range slices.Concat(found.work, found.others, ignored) { // a repository is never committed, so it may be the worker's
		if !f.local.IgnoredWork[path{name}] {
			f.local.Byproducts[path{name}] = stampOf(filepath.Join(f.w.Path, name))
		}
	}
	return f.save()
}

// unstageCopies takes out of the index the copies that a worker has put in it, unless the project itself has come to track them.
func (f *folder) unstageCopies(ctx context.Context) error {
	if len(f.local.Copies) == 0 {
		return nil
	}
	added, err := f.git.paths(ctx, "diff-index", "-z", "--cached", "--name-only", "--diff-filter=A", f.w.Base, "--")
	if err != nil {
		return err
	}
	return f.git.updateIndex(ctx, slices.DeleteFunc(added, func(name string) bool { return !f.local.Copies[path{name}] }), "--force-remove")
}
