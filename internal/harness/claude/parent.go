package claude

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"covey/internal/harness"
	"covey/internal/model"
)

// forkSource returns the transcript that a worker's session is to be a fork
// of, or "" if it is none. Claude Code finds a session by its id only from
// the session's own directory.
func forkSource(spec harness.Spec) (string, error) {
	if spec.Resume != "" || spec.Parent == nil || !spec.Parent.Full {
		return "", nil
	}
	id, projects := spec.Parent.SessionID, filepath.Join(configFolder(spec.Env), "projects")
	folders, _ := os.ReadDir(projects) // without any, the transcript is gone
	for _, folder := range folders {
		path := filepath.Join(projects, folder.Name(), id+transcriptSuffix)
		if info, err := os.Stat(path); err == nil && info.Size() > 0 && uuid.Validate(id) == nil {
			return path, nil
		}
	}
	return "", model.Invalid("Claude Code has no transcript of the parent session %q to fork", id).
		WithFix(`Choose another parent, or set the agent's context to "digest".`)
}

// digest returns what a new session is told of its parent, as context that no reader of the transcript takes for the prompt.
func digest(spec harness.Spec) string {
	if spec.Resume != "" || spec.Parent == nil || spec.Parent.Full || spec.Parent.Digest == "" {
		return ""
	}
	const opening, closing = "<system-reminder>", "</system-reminder>"
	return opening + "\n" + strings.ReplaceAll(spec.Parent.Digest, closing, `<\/system-reminder>`) + "\n" + closing
}
