package claude

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/proc"
	"covey/internal/sys/safefile"
)

// Each session listens on a socket, its inbox, for messages from other sessions and from scripts. covey posts as
// any of them would, with no key, so the session's own rules for such messages hold. The inbox never replies.

const (
	// preemption is for the gate to refuse. The model reads it only if the daemon has gone meanwhile.
	preemption = "covey: the user has cancelled this turn. Stop, and wait for them."
	// heldNotice starts the transcript's note on a message that waits for the user's approval.
	heldNotice = `"content":"Held peer message`
	bypassMode = "bypassPermissions"

	// receiptTimeout is how long a message may take to show in the transcript.
	receiptTimeout  = 5 * time.Second
	receiptInterval = 50 * time.Millisecond
	// modeWindow is how much of a transcript's end is searched for the permission mode.
	modeWindow      = 1 << 20
	maxSettingsSize = 4 << 20
)

var _ harness.Messenger = (*Harness)(nil)

// inbox is the way to one live session.
type inbox struct {
	registration
	folder string // Claude Code's own
}

// Send implements harness.Messenger.
func (h *Harness) Send(ctx context.Context, env model.Env, session harness.Ref, message string) (bool, error) {
	to, ok := h.openInbox(env, session)
	if !ok {
		return false, nil
	}
	_, size := to.transcript()
	if !to.post(ctx, message, "next") {
		return false, nil
	}
	return true, to.awaitReceipt(ctx, size)
}

// Preempt implements harness.Preempter. An urgent message ends a model call or a dialog, but waits for a tool.
func (h *Harness) Preempt(ctx context.Context, env model.Env, session harness.Ref) (bool, error) {
	to, ok := h.openInbox(env, session)
	return ok && to.post(ctx, preemption, "now"), nil
}

// openInbox returns the inbox of a session, unless it has none or would not pass a message on.
func (h *Harness) openInbox(env model.Env, session harness.Ref) (inbox, bool) {
	for _, r := range h.registrations.read(registryFolder(env)) {
		if r.SessionID == session.Key && r.InboxPath != "" {
			in := inbox{r, configFolder(env)}
			return in, in.accepts()
		}
	}
	return inbox{}, false
}

// accepts foresees what the session does with a message. Unless told otherwise, one that bypasses permissions holds it for approval.
func (in inbox) accepts() bool {
	var settings struct {
		Inbound     string `json:"crossSessionInbound"`
		Permissions struct {
			Mode string `json:"defaultMode"`
		} `json:"permissions"`
	}
	project := filepath.Join(in.Cwd, ".claude")
	for _, path := range []string{
		filepath.Join(in.folder, "settings.json"), filepath.Join(project, "settings.json"), filepath.Join(project, "settings.local.json"),
	} {
		if content, err := safefile.Read(path, maxSettingsSize); err == nil {
			_ = decode(content, &settings) // Claude Code passes over a broken file too
		}
		if settings.Inbound != "" && settings.Inbound != "accept" {
			return false
		}
	}
	if settings.Inbound != "" {
		return true
	}
	asksForBypass := func(arg string) bool {
		return arg == "--dangerously-skip-permissions" || arg == bypassMode || arg == "--permission-mode="+bypassMode
	}
	// A transcript's mode cannot clear a process that started so: after /resume it is an earlier process's.
	startedSo := settings.Permissions.Mode == bypassMode || slices.ContainsFunc(proc.Args(in.PID), asksForBypass)
	return !startedSo && in.latestMode() != bypassMode
}

// latestMode returns the last permission mode that the transcript names, if it names any.
func (in inbox) latestMode() string {
	const key = `"permissionMode":"`
	_, size := in.transcript()
	end := in.readFrom(max(size-modeWindow, 0))
	at := bytes.LastIndex(end, []byte(key))
	if at < 0 {
		return ""
	}
	mode, _, _ := bytes.Cut(end[at+len(key):], []byte(`"`))
	return string(mode)
}

// transcript finds the session's transcript, which a fresh one does not have yet.
func (in inbox) transcript() (path string, size int64) {
	projects, _ := os.ReadDir(filepath.Join(in.folder, "projects"))
	for _, project := range projects {
		path := filepath.Join(in.folder, "projects", project.Name(), in.SessionID+".jsonl")
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path, info.Size()
		}
	}
	return "", 0
}

// readFrom returns what it can read of the transcript past an offset.
func (in inbox) readFrom(offset int64) []byte {
	path, size := in.transcript()
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _ := io.ReadAll(io.NewSectionReader(file, offset, size-offset))
	return content
}

// post reports whether the session's own process took the whole message.
func (in inbox) post(ctx context.Context, message, priority string) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", in.InboxPath)
	if err != nil {
		return false
	}
	defer conn.Close()
	if pid, err := proc.PeerPID(conn.(*net.UnixConn)); err != nil || pid != in.PID {
		return false
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	return json.NewEncoder(conn).Encode(object{
		"type": "user", "session_id": in.SessionID, "priority": priority, "message": object{"role": "user", "content": message},
	}) == nil
}

// awaitReceipt waits until the transcript, past an offset, shows that a message has joined the session's queue.
func (in inbox) awaitReceipt(ctx context.Context, offset int64) error {
	const fix = `Look at the session; "crossSessionInbound" in Claude Code's settings decides on messages.`
	ctx, cancel := context.WithTimeout(ctx, receiptTimeout)
	defer cancel()
	for {
		switch added := in.readFrom(offset); {
		case bytes.Contains(added, []byte(heldNotice)):
			return model.Conflict("Claude Code holds the message until you approve it").WithFix(fix)
		case bytes.Contains(added, []byte(`"operation":"enqueue"`)):
			return nil
		}
		select {
		case <-time.After(receiptInterval):
		case <-ctx.Done():
			return model.Conflict("covey posted the message, but the session's transcript does not show that it arrived").WithFix(fix)
		}
	}
}
