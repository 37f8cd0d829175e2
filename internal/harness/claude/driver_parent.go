package claude

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/uuid"

	"covey/internal/harness"
	"covey/internal/model"
)

const forkNotice = "You are now a worker that the session above has started. Its conversation is only context: do just the task that follows.\n"

// Claude Code writes its transcript in batches, so that of a new session may come after its first tool call.
const (
	transcriptTimeout  = 2 * time.Second
	transcriptInterval = 50 * time.Millisecond
)

// forkSource returns the transcript that a worker's session is to be a fork
// of, or "" if it is none. A path holds from any directory.
func forkSource(ctx context.Context, spec harness.Spec) (string, error) {
	if spec.Resume != "" || spec.Parent == nil || !spec.Parent.Full {
		return "", nil
	}
	for limit := time.After(transcriptTimeout); ; {
		if path := findTranscript(spec.Env, spec.Parent.SessionID); path != "" {
			return path, nil
		}
		select {
		case <-time.After(transcriptInterval):
		case <-ctx.Done():
			return "", ctx.Err()
		case <-limit:
			return "", model.Invalid("Claude Code has no transcript of the parent session %q to fork", spec.Parent.SessionID).
				WithFix(`Choose another parent, or set the agent's context to "digest".`)
		}
	}
}

func findTranscript(env model.Env, sessionID string) string {
	if uuid.Validate(sessionID) != nil {
		return ""
	}
	projects := filepath.Join(configFolder(env), "projects")
	folders, _ := os.ReadDir(projects) // without any, there is no transcript
	for _, folder := range folders {
		path := filepath.Join(projects, folder.Name(), sessionID+transcriptSuffix)
		if info, err := os.Stat(path); err == nil && info.Size() > 0 {
			return path
		}
	}
	return ""
}

// briefing returns what a subagent is told before its prompt, as context that no reader of the transcript takes for it.
func briefing(spec harness.Spec) string {
	if spec.Resume != "" || spec.Parent == nil {
		return ""
	}
	told := spec.Parent.Digest
	if spec.Parent.Full {
		// A fork keeps its source's system prompt, whatever the command line adds.
		told = forkNotice + spec.Instructions
	}
	if told == "" {
		return ""
	}
	const opening, closing = "<system-reminder>", "</system-reminder>"
	return opening + "\n" + strings.ReplaceAll(told, closing, `<\/system-reminder>`) + "\n" + closing
}
