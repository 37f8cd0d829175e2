// Package harness is the seam between covey and the coding-agent programs.
// All knowledge of one program lives in its own package below this one; the
// rest of covey sees only these interfaces.
//
// Everything that crosses the Driver seam is plain data that survives JSON,
// so a driver may as well run its worker on another machine.
package harness

import (
	"cmp"
	"context"

	"covey/internal/model"
)

// Harness is a coding-agent program. What else it can do, it shows by
// implementing Driver, Historian or AgentSource.
type Harness interface {
	// Info describes the program.
	Info() Info
}

// Info is what covey knows of a harness without running it.
type Info struct {
	// Name is the harness's name in covey.
	Name string
	// Program is its executable, by a name on PATH or an absolute path, unless that is Name.
	Program string
	// Install is the command that installs the program. It is empty for a harness that the user's settings add.
	Install string
	// Optional keeps it out of warnings and hints for as long as the user does not have it.
	Optional bool
	// OldestRelease and NewestRelease bound those that covey's tests run, such as "2.1.0".
	OldestRelease, NewestRelease string
	// Earlier are the major versions before those releases that covey also supports, newest first.
	Earlier []Series
	// Provider serves its models, by OpenTelemetry's name. It is empty if a model's name says so, as in provider/model.
	Provider string
	// Kinds are the kinds of worker that it runs. The first is the default.
	Kinds []model.Kind
	// SharedKinds are those of its kinds whose workers have no process of their own.
	SharedKinds []model.Kind
	// Lacks are the capabilities that its workers do not have.
	Lacks []Capability
	// NeedsPlugin says that its registry shows only the processes that have covey's plugin.
	NeedsPlugin bool
	// SwapsSessions says that a process holds one session at a time, and that a command such as /clear puts another in its place.
	SwapsSessions bool
	// ShowsNoTitle says that its screen never names the session.
	ShowsNoTitle bool
	// SendAdvice and CancelAdvice say what brings a watched session within reach of each, where keys do not.
	SendAdvice, CancelAdvice string
	// SessionVariables tie a process to one of the harness's sessions, so no
	// worker of any harness inherits them. A trailing * makes a prefix.
	SessionVariables []string
	// FolderVariables move the harness's files. They hold no secrets.
	FolderVariables []string
	// HookVariables are the others that covey needs of a hook's environment. They hold no secrets either.
	HookVariables []string
	// SettingsNames are the files and folders in a project that configure the harness, in lower case. One may have its parent's name before it.
	SettingsNames []string
}

// Executable returns the name or the path of the harness's program.
func (i Info) Executable() string { return cmp.Or(i.Program, i.Name) }

// Series is the tested releases of one major version, and the command that installs the newest.
type Series struct{ Oldest, Newest, Install string }

// Series returns all that covey supports, newest first.
func (i Info) Series() []Series {
	return append([]Series{{i.OldestRelease, i.NewestRelease, i.Install}}, i.Earlier...)
}

// FolderVariables names the variables that say where covey's settings and the harnesses' files are.
func FolderVariables(harnesses []Harness) []string {
	names := []string{"HOME", "XDG_CONFIG_HOME"}
	for _, h := range harnesses {
		names = append(names, h.Info().FolderVariables...)
	}
	return names
}

// Driver runs workers. It is safe for concurrent use.
type Driver interface {
	Harness

	// Check reports, as a *model.Error, what would foreseeably make Run fail.
	// It spends no tokens.
	Check(ctx context.Context, spec Spec) error

	// Run gives spec.Prompt to a worker and returns when the worker has
	// replied to it and to every message taken from commands, or has failed,
	// or ctx has ended. By then no process of the worker is left.
	//
	// Run calls emit from one goroutine at a time, and never after it has
	// returned; emit does not block for long. A message that Run has not
	// received from commands stays the caller's.
	//
	// When ctx ends, Run stops the worker at once, still emits the calls and
	// the partial reply that it learns of, and returns ctx's error within
	// three seconds. A Suspend ends it with a *Suspension, unless the turn is
	// over first. Any other failure is a *Fault.
	Run(ctx context.Context, spec Spec, commands <-chan Command, emit func(Event)) error
}

// AgentSource is a harness whose own agent files covey can use.
type AgentSource interface {
	Harness

	// AgentFiles returns the paths of the agent files in the user's folders,
	// and of those in one project folder.
	AgentFiles(env model.Env, project string) (user, inProject []string)

	// ParseAgent reads one agent file, given as UTF-8 with plain line feeds.
	// It names in ignored the keys that would grant something in the harness
	// and that covey never applies. The agent has no name if the file defines
	// none; with an error, it has the name if that could be read.
	ParseAgent(path string, content []byte) (agent model.Agent, ignored []string, err error)

	// RestoreTool reports whether the list and the rules of an agent file leave nothing of
	// one kind of tool: edit, shell or web. If so, it gives that kind back, but allows no call unasked.
	RestoreTool(tools model.Tools, kind model.ToolKind) (restored model.Tools, wasWithheld bool)
}
