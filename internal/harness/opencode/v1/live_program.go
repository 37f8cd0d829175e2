package v1

import (
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/screen"
)

var programFlags = screen.Flags{
	Optional: `--agent --attach --command --dir --format --hostname --log-level --mdns-domain -m --model -p --password --port
		--prompt --replay-limit -s --session --title -u --username --variant`,
	Many: "--cors -f --file",
}

// Recognize implements harness.Observer.
func (*Harness) Recognize(argv []string) (harness.Program, bool) {
	args, ok := screen.Arguments(argv, isProgram)
	if !ok {
		return harness.Program{}, false
	}
	command := programFlags.Parse(args)
	if command.Has("-h", "--help", "-v", "--version") {
		return harness.Program{}, false
	}
	program := harness.Program{Mode: harness.ModeInteractive}
	switch command.Words.At(0) {
	case "run":
		program.Mode = harness.ModeHeadless
	case "serve", "web", "acp":
		return harness.Program{Mode: harness.ModeService}, true
	case "agent", "auth", "completion", "db", "debug", "export", "generate", "github", "import", "mcp", "models", "plugin",
		"providers", "session", "stats", "uninstall", "upgrade":
		return harness.Program{}, false
	}
	if id := command.Value("--session", "-s"); strings.HasPrefix(id, "ses_") && !command.Has("--fork") {
		program.SessionID = id
	}
	return program, true
}

// isProgram also knows the hidden name under which the npm package may keep its binary.
func isProgram(file string) bool { return strings.TrimPrefix(screen.Base(file), ".") == common.Name }

// ResumeCommand implements harness.Observer.
func (*Harness) ResumeCommand(sessionID string) []string {
	return []string{common.Name, "--session", sessionID}
}
