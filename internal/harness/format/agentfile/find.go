// Package agentfile finds and reads what harnesses define their agents in:
// Markdown files with YAML front matter.
package agentfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// maxFolders bounds a search that a link has led into a large tree.
const maxFolders = 256

// Find returns the Markdown files in and below the user's folders and a
// project's. It follows links, as dotfile managers make them, and enters no
// folder twice: when the project is the home folder, the files are the user's.
// It skips a relative folder, which is what an unset HOME or project gives.
func Find(userFolders, projectFolders []string) (user, inProject []string) {
	var f finder
	return f.search(userFolders), f.search(projectFolders)
}

type finder struct {
	entered []fs.FileInfo
}

func (f *finder) search(folders []string) []string {
	var files []string
	for queue := slices.Clone(folders); len(queue) > 0; queue = queue[1:] {
		if !f.enter(queue[0]) {
			continue
		}
		entries, _ := os.ReadDir(queue[0]) // a harness could not use an unreadable folder either
		for _, entry := range entries {
			path := filepath.Join(queue[0], entry.Name())
			switch {
			case entry.Name()[0] == '.': // editors' locks and macOS's shadow files
			case filepath.Ext(path) == ".md" && !entry.IsDir():
				files = append(files, path)
			case !entry.Type().IsRegular():
				queue = append(queue, path)
			}
		}
	}
	return files
}

func (f *finder) enter(folder string) bool {
	if !filepath.IsAbs(folder) || len(f.entered) >= maxFolders {
		return false
	}
	info, err := os.Stat(folder)
	isSame := func(other fs.FileInfo) bool { return os.SameFile(info, other) }
	if err != nil || !info.IsDir() || slices.ContainsFunc(f.entered, isSame) {
		return false
	}
	f.entered = append(f.entered, info)
	return true
}
