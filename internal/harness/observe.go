package harness

import (
	"context"
	"slices"
	"strings"

	"covey/internal/model"
)

// Observer is a harness that covey can recognise in a process table and on a screen. Its methods are pure.
type Observer interface {
	Harness

	// Recognize says what a command line is, if it is the harness's.
	Recognize(argv []string) (Program, bool)
	// ReadScreen reads a pane's text and title.
	ReadScreen(screen, title string) Screen
	// ResumeCommand returns the command line that opens a session again.
	ResumeCommand(sessionID string) []string
}

// Program is a process of a harness.
type Program struct {
	Mode Mode
	// SessionID is the session that the command line names, if any. An interactive program may have left it.
	SessionID string
	// Team and Member name a teammate that has a process of its own.
	Team, Member string
	// Job is the id, or a part of the title, of the background session that the program shows.
	Job string
}

// Mode is what a harness's process is for.
type Mode string

// The modes.
const (
	ModeInteractive Mode = "interactive"
	ModeHeadless    Mode = "headless" // runs one task
	ModeService     Mode = "service"  // a shared daemon or a server: nothing below it is a pane's subagent
)

// Screen is what a pane shows.
type Screen struct {
	// Status and Reason are as in a model.Sign. Status is empty for a screen that is not understood.
	Status model.Status
	Reason string
	// Title is the session's title as shown, which may be cut short.
	Title string
	// AcceptsText says that text and Enter go into a field or the prompt, and approve nothing.
	AcceptsText bool
	// Composer says what the session's own field for prompts holds, if keys go there.
	Composer Composer
	// StopKeys are the next keys to press to end the turn and the subagents' work. There are none once that is done, or under a dialog.
	StopKeys string
	// Dialog has Kind, Tool, Summary, Detail, Questions and Actions. It is
	// equal for as long as the same dialog is open with its cursor in the same place.
	// One whose wording is not known has the kind model.AskDialog.
	Dialog *model.Ask
	// From names the subagent or teammate whose dialog it is, if the screen does.
	From string
	// NextAction is set for a question with tick boxes, which its first actions toggle.
	// It is the number of the action that leaves the question as it is Ticked.
	NextAction int
	Ticked     []string
	// KeepsText says that the dialog's field needs no Enter: its text goes with the ticked boxes.
	KeepsText bool
	// RefusalText must follow a refusal that comes without words, since a bare one does harm.
	RefusalText string
	// WaitingTabs are those of the program's sessions that wait for a person, the one in view included.
	WaitingTabs []Tab
}

// Composer is the state of the field in which a person writes prompts. It is empty if the field is not in use.
type Composer string

// The composer's states.
const (
	ComposerEmpty Composer = "empty"
	ComposerDraft Composer = "draft"
)

// Tab is a session in a program's row of tabs.
type Tab struct {
	// Title may be cut short, with no mark.
	Title string
	Waits model.AskKind
}

// KeysLeft returns the keys that now make one of a dialog's choices, after a key that should have moved the cursor
// towards it. It reports false unless the screen shows the same request and choice, and fewer keys than before.
func (s Screen) KeysLeft(dialog *model.Ask, choice, before int) ([]string, bool) {
	now := s.Dialog
	if now == nil || now.Kind != dialog.Kind || now.Summary != dialog.Summary || now.Detail != dialog.Detail {
		return nil, false
	}
	label := dialog.Actions[choice].Label
	if choice >= len(now.Actions) || now.Actions[choice].Label != label {
		// A question's list may have scrolled.
		choice = slices.IndexFunc(now.Actions, func(c model.Choice) bool { return c.Label == label })
		if choice < 0 || now.Kind != model.AskQuestion {
			return nil, false
		}
	}
	keys := strings.Fields(now.Actions[choice].Keys)
	return keys, len(keys) < before
}

// Registry is a harness that says by itself which of its sessions are alive.
type Registry interface {
	Harness

	// LiveSessions returns the live sessions of an environment. It is quick, starts no process and never fails: it returns what it can see.
	LiveSessions(ctx context.Context, env model.Env) []LiveSession
	// RegistryFolders returns the folders in which a change may change the live sessions.
	RegistryFolders(env model.Env) []string
}

// LiveSession is a session that a registry lists as alive.
type LiveSession struct {
	Ref
	// Parent is set for a subagent.
	Parent Ref
	// PID is the process that holds the session. Shared says that it holds others too, and is no pane's own.
	PID    int
	Shared bool
	// Viewer is the process that has a shared session as a tab, if one is known to. InView says that it is the tab on screen.
	Viewer int
	InView bool
	Cwd    string
	Title  string
	Sign   model.Sign
	// CoversSubagents says that the sign is for the session's subagents too: if it is idle, none is at work.
	CoversSubagents bool
	// Transcript is the source to read, where the sign gives no status.
	Transcript string
	// Job is the id of a session that runs with no terminal, and Attach the command line that shows it in one.
	Job    string
	Attach []string

	// Registry and Env say where the session was found. The caller of LiveSessions fills them in.
	Registry Registry
	Env      model.Env
}

// Responder is a harness whose asks can be read and answered by its protocol.
type Responder interface {
	Harness

	// PendingAsk returns what a blocked session waits for, or nil. The ask's ID is in the harness's own terms.
	PendingAsk(ctx context.Context, env model.Env, session Ref) (*model.Ask, error)
	// Respond answers an ask that PendingAsk returned, once. It reports false if that ask no longer waits.
	Respond(ctx context.Context, env model.Env, session Ref, askID string, answer model.Answer) (bool, error)
}

// HookSource is a harness whose hooks call "covey hook". Its methods are pure.
type HookSource interface {
	Harness

	// ParseHook reads a hook's input, given the hook's environment. The caller fills in Pane and the sign's Time.
	ParseHook(payload []byte, env model.Env) (model.HookEvent, error)
	// HookOutput returns what a hook that waits prints, to pass on an answer.
	HookOutput(payload []byte, answer model.Answer) []byte
}
