package model

import (
	"path/filepath"
	"strings"
)

// Worktree is a git worktree and its branch, which covey makes for one run.
// Copies of a run share it: replace it, and never change it in place.
type Worktree struct {
	Path     string         `json:"path"`
	Branch   string         `json:"branch"`
	Base     string         `json:"base" doc:"The commit that it starts from."`
	Checkout string         `json:"checkout" doc:"The top of the checkout that the run was started in."`
	GitDir   string         `json:"git_dir" doc:"The folder that all worktrees of the repository share."`
	Target   string         `json:"target,omitempty" doc:"The branch that the checkout was on. Empty for a detached HEAD."`
	Setup    *WorktreeSetup `json:"setup,omitempty" doc:"How its folder is made ready."`
	Diffstat
	Removed bool     `json:"removed" doc:"Whether the folder is gone. The branch outlasts it only if it has commits."`
	Landing *Landing `json:"landing,omitempty" doc:"The last attempt to land the work, until its worker goes on."`

	Pushed *PushedWork `json:"pushed,omitempty" doc:"Of a task on the fleet. The path is empty until a diff or a landing has fetched it."`
}

// WorktreeSetup is what is done each time that a worktree's folder is made.
type WorktreeSetup struct {
	Copy    []string `json:"copy,omitempty" doc:"Patterns of the ignored files that it gets from the checkout."`
	Command string   `json:"command,omitempty"`
	Dir     string   `json:"dir,omitempty" doc:"Where the command runs, from the top of the worktree."`
	Timeout Duration `json:"timeout"`
}

// Diffstat measures the work in a worktree against its base: commits, edits and untracked files together.
type Diffstat struct {
	Files      int `json:"files"`
	Insertions int `json:"insertions"`
	Deletions  int `json:"deletions"`
	Commits    int `json:"commits"`
	Ignored    int `json:"ignored" doc:"The files and folders that git ignores, other than copies and what a set-up or a check has made. No diff shows them."`
}

// Holds reports whether a directory is in the worktree.
func (w *Worktree) Holds(dir string) bool {
	return w != nil && !w.NeedsFetch() && strings.HasPrefix(dir+"/", w.Path+"/")
}

// Origin returns the directory of the checkout that a directory of the
// worktree stands for, and any other directory as it is.
func (w *Worktree) Origin(dir string) string {
	if !w.Holds(dir) {
		return dir
	}
	return filepath.Join(w.Checkout, strings.TrimPrefix(dir, w.Path))
}

// RunWorktree is a worktree as it is now, and whose it is.
type RunWorktree struct {
	RunID    string `json:"run_id"`
	ParentID string `json:"parent_id,omitempty"`
	Name     string `json:"name,omitempty" doc:"What the run's parent or team calls it."`
	Title    string `json:"title"`
	Status   Status `json:"status"`
	Project  string `json:"project"`
	Dir      string `json:"dir" doc:"The directory in it that the run works in."`
	Worktree
	Check    *Check `json:"check,omitempty" doc:"The run's check."`
	Host     string `json:"host,omitempty" doc:"The run's, on which the paths are."`
	LandedOn string `json:"landed_on,omitempty" doc:"The branch that has all of its work, through covey or by hand."`
	Problem  string `json:"problem,omitempty" doc:"Why it cannot be read. The figures are then the last known."`
}

// RemoveWorktreeRequest names the one worktree to remove.
type RemoveWorktreeRequest struct {
	Ref   string `json:"ref" doc:"Its run or its branch."`
	Force bool   `json:"force,omitempty" doc:"Remove it even with work that cannot be committed."`
}

// WorktreeQuery selects worktrees.
type WorktreeQuery struct {
	Under string `query:"under" doc:"Only those of a run or a team and its descendants, or that of a branch."`
	All   bool   `query:"all" doc:"Add the removed ones that had work."`
}

// RemovedWorktree is a worktree after its removal.
type RemovedWorktree struct {
	RunWorktree
	Removal
}

// Removal is what has become of the files in a worktree that is removed.
type Removal struct {
	Committed bool     `json:"committed,omitempty" doc:"Whether work was left in it, and is now committed."`
	Deleted   []string `json:"deleted,omitempty" doc:"The files and folders that git ignores, which have gone with it."`
	Warnings  []string `json:"warnings,omitempty"`
}

// Diff is the work in a run's worktree.
type Diff struct {
	RunWorktree
	Changes []FileChange `json:"changes"`
}

// FileChange is what has happened to one file.
type FileChange struct {
	Path       string `json:"path"`
	OldPath    string `json:"old_path,omitempty" doc:"Of a renamed file."`
	Change     string `json:"change" enum:"added,modified,deleted,renamed"`
	Insertions int    `json:"insertions"`
	Deletions  int    `json:"deletions"`
	Binary     bool   `json:"binary,omitempty"`
	Patch      string `json:"patch,omitempty" doc:"For reading. The route /patch has the exact bytes."`
	Truncated  bool   `json:"truncated,omitempty" doc:"Whether the patch is cut short."`
}
