package store

import (
	"cmp"
	"path"
	"path/filepath"

	"covey/internal/model"
)

// Folder is what the disk says of a session's working directory.
type Folder struct {
	// Project is the checkout that holds it, or else the folder itself.
	Project string
	// Repository is the harness.RepositoryName of the project's remote, if it has one.
	Repository string
	// Gone says that Project does not exist.
	Gone bool
}

// assignProject gives a watched run its project. earlier is the one that it had in the same folder, if any.
// A folder that is gone keeps the project that was found for it, or else takes that of its repository.
func (tx *Tx) assignProject(run *model.Run, folder Folder, earlier string) {
	var stored Folder
	isStored := tx.get([]any{&stored.Repository, &stored.Project, &stored.Gone},
		`SELECT repository, project, gone FROM checkouts WHERE run_id = ?`, run.ID)
	wasFound := earlier != folder.Project
	if isStored {
		wasFound = !stored.Gone
	}
	if folder.Gone && earlier != "" && wasFound {
		folder.Project, folder.Gone = earlier, false
	}
	run.Project = folder.Project
	folder.Repository = cmp.Or(folder.Repository, stored.Repository)
	if folder.Repository == "" {
		return
	}
	if folder != stored {
		tx.putCheckout(run.ID, folder)
	}
	if folder.Gone {
		run.Project = tx.mainCheckout(folder.Repository)
	}
}

// putCheckout stores a run's folder. If that is its repository's new main checkout, the runs whose folders are gone move to it.
func (tx *Tx) putCheckout(runID string, folder Folder) {
	before := tx.mainCheckout(folder.Repository)
	isRenamed := filepath.Base(folder.Project) != path.Base(folder.Repository)
	tx.exec(`REPLACE INTO checkouts (run_id, repository, project, gone, renamed) VALUES (?, ?, ?, ?, ?)`,
		runID, folder.Repository, folder.Project, bit(folder.Gone), bit(isRenamed))
	after := tx.mainCheckout(folder.Repository)
	if after == before {
		return
	}
	for _, id := range tx.texts(`SELECT run_id FROM checkouts WHERE repository = ? AND gone = 1`, folder.Repository) {
		if run := tx.editRun(id); run != nil {
			run.Project = after
		}
	}
}

// mainCheckout picks among a repository's projects: one that covey has seen, then one with its name, then the shortest path.
func (tx *Tx) mainCheckout(repository string) (project string) {
	tx.get(only(&project), `SELECT project FROM checkouts WHERE repository = ? ORDER BY gone, renamed, length(project), project LIMIT 1`, repository)
	return project
}
