package config

import (
	"os"
	"path/filepath"
	"strings"

	"covey/internal/sys/safefile"
)

// ProjectRoot returns the root of the git repository that holds dir, or else
// dir. A linked worktree belongs to its main repository.
func ProjectRoot(dir string) string {
	if dir == "" {
		return ""
	}
	root := CheckoutTop(dir)

	// A submodule's .git is a pointer too, but it leads to no commondir.
	gitDir, ok := readGitPointer(filepath.Join(root, ".git"), "gitdir:")
	if !ok {
		return root
	}
	common, ok := readGitPointer(filepath.Join(gitDir, "commondir"), "")
	if !ok {
		return root
	}
	// A bare repository has no checkout, unless it hides in one, as in .bare.
	if strings.HasPrefix(filepath.Base(common), ".") {
		return filepath.Dir(common)
	}
	return common
}

// CheckoutTop returns the top of the checkout that holds dir, or else dir.
func CheckoutTop(dir string) string {
	folders := projectFolders(dir)
	return folders[len(folders)-1]
}

// CheckoutBranch returns the branch that dir is on, or "" if it is gone, in no checkout, or on a detached HEAD.
func CheckoutBranch(dir string) string {
	if _, err := os.Stat(dir); err != nil {
		return ""
	}
	gitDir := filepath.Join(CheckoutTop(dir), ".git")
	if linked, ok := readGitPointer(gitDir, "gitdir:"); ok {
		gitDir = linked
	}
	head, _ := safefile.Read(filepath.Join(gitDir, "HEAD"), maxFileSize) // without it, there is no branch
	branch, isBranch := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/")
	if !isBranch || branch == ".invalid" { // which stands in where refs are kept in a reftable
		return ""
	}
	return branch
}

// projectFolders returns dir and its parents up to the top of its checkout,
// or dir alone outside of one.
func projectFolders(dir string) []string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	var folders []string
	for folder := dir; filepath.IsAbs(folder); folder = filepath.Dir(folder) {
		folders = append(folders, folder)
		if isCheckout(folder) {
			return folders
		}
		if folder == filepath.Dir(folder) {
			break
		}
	}
	return []string{dir}
}

// isCheckout is not misled by an empty .git folder, which git ignores too and which a sandbox may leave in /tmp.
func isCheckout(folder string) bool {
	info, err := os.Stat(filepath.Join(folder, ".git"))
	if err == nil && info.IsDir() {
		_, err = os.Lstat(filepath.Join(folder, ".git", "HEAD"))
	}
	return err == nil
}

// readGitPointer reads one of git's files that hold a path after a prefix.
func readGitPointer(file, prefix string) (string, bool) {
	data, err := safefile.Read(file, maxFileSize)
	if err != nil {
		return "", false
	}
	path, ok := strings.CutPrefix(string(data), prefix)
	path = strings.TrimSpace(path)
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	return filepath.Clean(path), ok
}
