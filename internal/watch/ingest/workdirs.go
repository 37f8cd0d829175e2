package ingest

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/store"
	"covey/internal/sys/safefile"
)

const (
	maxGitConfig = 1 << 20
	// justNow is longer than it takes to read what a live session has written.
	justNow = 30 * time.Second
)

// originURL matches the remote as git itself writes it in a checkout's settings.
var originURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\[remote "origin"\][^\[]*?^\s*url\s*=\s*(\S+)`)
})

// workdirCache holds what the disk has said of working directories.
type workdirCache map[string]store.Folder

// of describes a session's folder. The repository that its transcript names beats the one that is there now.
func (c workdirCache) of(s *harness.Session) store.Folder {
	folder, known := c[s.Cwd]
	if !known && s.Cwd != "" {
		folder = inspect(s.Cwd)
		c[s.Cwd] = folder
	}
	folder.Repository = cmp.Or(s.Repository, folder.Repository)
	return folder
}

func inspect(dir string) store.Folder {
	folder := store.Folder{Project: config.ProjectRoot(dir)}
	_, err := os.Stat(folder.Project)
	folder.Gone = errors.Is(err, fs.ErrNotExist)
	settings, _ := safefile.Read(filepath.Join(folder.Project, ".git", "config"), maxGitConfig) // without them, it has no remote
	if match := originURL().FindSubmatch(settings); match != nil {
		folder.Repository = harness.RepositoryName(string(match[1]))
	}
	return folder
}

// addCheckoutBranch puts a session that has just worked on the branch that its folder is on now. Of older work, that says nothing.
func addCheckoutBranch(s *harness.Session) {
	if s.TracksBranch || time.Since(s.UpdatedAt) > justNow {
		return
	}
	branch := harness.Branch{Name: config.CheckoutBranch(s.Cwd), Time: s.UpdatedAt}
	for _, call := range s.Calls {
		if call.Time.Before(branch.Time) && time.Since(call.Time) <= justNow {
			branch.Time = call.Time
		}
	}
	if branch.Name != "" {
		s.Branches = append(slices.Clip(s.Branches), branch)
	}
}
