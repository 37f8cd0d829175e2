package machine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/sethvargo/go-retry"

	"covey/internal/model"
	"covey/internal/remote/fleet/repo"
	"covey/internal/run/worktree"
)

// gitRetries is how often a fetch or a push that fails is tried again.
const gitRetries = 2

// repository is one that the machine serves. Its folder holds the clone, and a checkout of each commit that tasks start from.
type repository struct {
	name, folder string
	clone        worktree.Clone
	// lock keeps a second covey-fleet from removing checkouts that this one uses.
	lock *os.File
	// faults counts the attempts in a row that the machine has failed. Each doubles the pause before a poll,
	// or a broken machine, which always has a free slot, would use up every task's attempts.
	faults atomic.Int32

	// preparing is a semaphore, held to fetch and to change the checkouts.
	preparing chan struct{}
	mu        sync.Mutex
	users     map[string]int // by commit
}

// openRepositories fetches each, so that a wrong URL or a missing login shows at once. The caller closes them, also after an error.
func (m *machine) openRepositories(ctx context.Context) (repos []*repository, _ error) {
	cwd, _ := os.Getwd() // only a relative path needs it
	for _, remote := range m.Remotes {
		name, err := repo.Name(remote, cwd)
		if err != nil {
			return repos, err
		}
		if slices.ContainsFunc(repos, func(r *repository) bool { return r.name == name }) {
			continue
		}
		if local, ok := repo.LocalPath(remote, cwd); ok {
			remote = local
		}
		r, err := m.lockRepository(name, remote)
		if err != nil {
			return repos, err
		}
		repos = append(repos, r)
		m.Log.Printf("fetching %s", name)
		if err := r.clone.Update(ctx); ctx.Err() != nil {
			return repos, errors.New("interrupted")
		} else if err != nil {
			return repos, model.Invalid("cannot fetch %s: %s", name, withoutCredentials(err.Error())).
				WithFix(`Check that "git ls-remote URL" works here, and asks for nothing.`)
		}
	}
	return repos, nil
}

func (m *machine) lockRepository(name, remote string) (*repository, error) {
	// The last part is the project's name in this machine's own lists.
	sum := sha256.Sum256([]byte(m.Name + "\n" + name))
	folder := filepath.Join(m.State.Path("fleet"), fmt.Sprintf("%x", sum[:6]), path.Base(name))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	lock, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		lock.Close()
		return nil, model.Conflict("%s serves %s already", m.Name, name).WithFix(`End the other "covey fleet join", or give this one another name.`).WithFlag("--name")
	}
	return &repository{
		name: name, folder: folder, lock: lock, preparing: make(chan struct{}, 1), users: map[string]int{},
		clone: worktree.Clone{GitDir: filepath.Join(folder, ".bare"), Remote: remote, Env: m.Env},
	}, nil
}

func closeRepositories(repos []*repository) {
	for _, r := range repos {
		r.lock.Close()
	}
}

// checkOut returns a directory in a checkout of a commit, which stays until done is called.
func (r *repository) checkOut(ctx context.Context, commit, dir string) (_ string, done func(), _ error) {
	r.use(commit, +1)
	done = func() { r.use(commit, -1) }
	top := filepath.Join(r.folder, commit)
	err := r.prepare(ctx, commit, top)
	if err == nil {
		err = makeInside(top, dir)
	}
	if err != nil {
		done()
		return "", nil, err
	}
	return filepath.Join(top, dir), done, nil
}

func (r *repository) use(commit string, change int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.users[commit] += change; r.users[commit] == 0 {
		delete(r.users, commit)
	}
}

func (r *repository) isUsed(commit string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.users[commit] > 0
}

// prepare makes a commit's checkout, unless it is there, in place of those that no task uses.
func (r *repository) prepare(ctx context.Context, commit, top string) error {
	select {
	case r.preparing <- struct{}{}:
		defer func() { <-r.preparing }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if _, err := os.Stat(top); err == nil {
		return nil
	}
	entries, _ := os.ReadDir(r.folder) // clearing up can wait for the next commit
	for _, entry := range entries {
		if commitPattern.MatchString(entry.Name()) && !r.isUsed(entry.Name()) {
			_ = r.clone.RemoveCheckout(ctx, filepath.Join(r.folder, entry.Name()))
		}
	}
	err := retryGit(ctx, func() error { return r.clone.CheckOut(ctx, commit, top) })
	if model.IsNotFound(err) {
		return failure(fmt.Sprintf("%s has no commit %s: push it first", r.name, model.ShortID(commit)))
	}
	return err
}

// makeInside makes a directory that the commit may lack. No link may lead it out of the checkout.
func makeInside(top, dir string) error {
	root, err := os.OpenRoot(top)
	if err != nil {
		return err
	}
	defer root.Close()
	dir = filepath.Clean(dir)
	_ = root.MkdirAll(dir, 0o777) // Stat has the verdict
	if info, err := root.Stat(dir); err != nil || !info.IsDir() {
		return failure(fmt.Sprintf("%q is not a directory in the repository", dir))
	}
	return nil
}

func (r *repository) push(ctx context.Context, branch, to string) (commit string, _ error) {
	err := retryGit(ctx, func() (err error) {
		commit, err = r.clone.Push(ctx, branch, to)
		return err
	})
	return commit, err
}

// retryGit gets over a short fault of the network, and over a worktree that the daemon is just making.
func retryGit(ctx context.Context, command func() error) error {
	return retry.Do(ctx, retry.WithMaxRetries(gitRetries, retry.NewExponential(retryPause)), func(context.Context) error {
		err := command()
		if err == nil || model.IsNotFound(err) {
			return err
		}
		return retry.RetryableError(errors.New(withoutCredentials(err.Error())))
	})
}
