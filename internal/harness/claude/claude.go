// Package claude holds all that covey knows of Claude Code.
package claude

import (
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// Name is the harness's name in covey.
const Name = "claude"

// Harness is Claude Code.
type Harness struct {
	logins        loginCache
	registrations registrationCache
}

// New returns the harness.
func New() *Harness { return &Harness{logins: loginCache{seen: map[string]time.Time{}}} }

// configFolder returns the folder of Claude Code's settings, transcripts and teams.
func configFolder(env model.Env) string { return env.Folder("CLAUDE_CONFIG_DIR", ".claude") }

// Info implements harness.Harness.
func (*Harness) Info() harness.Info {
	return harness.Info{
		Name: Name,
		// Without its install script, which npm 12 skips by default, the package holds only a stub.
		Install:       "npm install -g @anthropic-ai/claude-code --allow-scripts=@anthropic-ai/claude-code",
		OldestRelease: "2.1.328",
		NewestRelease: "2.1.358",
		Provider:      "anthropic",
		// Claude Code has no shared server, so each kind is a process of its own.
		Kinds:         []model.Kind{model.KindServer, model.KindAgent, model.KindSubagent},
		SwapsSessions: true,
		SendAdvice:    `Set "crossSessionInbound" to "accept" in Claude Code's settings, and it takes messages in any terminal and mode.`,
		CancelAdvice:  `Run "covey setup claude", and its hooks stop it in any terminal.`,
		SessionVariables: []string{
			"CLAUDECODE",
			"CLAUDE_CODE_CHILD_SESSION",
			"CLAUDE_CODE_ENTRYPOINT",
			"CLAUDE_CODE_MESSAGING_*",
			"CLAUDE_CODE_SESSION_ID",
			"CLAUDE_PID",
			"CLAUDE_PROJECT_DIR",
		},
		FolderVariables: []string{"CLAUDE_CONFIG_DIR"},
		HookVariables:   []string{pidVariable, projectVariable, entrypointVariable, attendedVariable},
		SettingsNames:   []string{".claude", ".claude.json", ".mcp.json"},
	}
}
