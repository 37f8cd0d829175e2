package common

import (
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/screen"
)

var programFlags = screen.Flags{
	Optional: `--agent --attach --command --dir --format --hostname --log-level --mdns-domain -m --model -p --password --port
		--prompt --replay-limit -s --server --session --title -u --username --variant`,
	Many: "--cors -f --file",
}

// Recognize is as in harness.Observer. No word means one thing in 1.x and another in 2.
func Recognize(argv []string) (harness.Program, bool) {
	args, ok := screen.Arguments(argv, isProgram)
	if !ok {
		return harness.Program{}, false
	}
	command := programFlags.Parse(args)
	if command.Has("-h", "--help", "-v", "--version", "--completions") {
		return harness.Program{}, false
	}
	program := harness.Program{Mode: harness.ModeInteractive}
	switch command.Words.At(0) {
	case "run":
		program.Mode = harness.ModeHeadless
	case "serve", "web", "acp":
		return harness.Program{Mode: harness.ModeService}, true
	case "agent", "api", "auth", "completion", "db", "debug", "export", "generate", "github", "import", "mcp", "models", "pair", "plugin",
		"providers", "reload", "service", "session", "stats", "uninstall", "update", "upgrade":
		return harness.Program{}, false
	}
	if id := command.Value("--session", "-s"); strings.HasPrefix(id, "ses_") && !command.Has("--fork") {
		program.SessionID = id
	}
	return program, true
}

// isProgram also knows the hidden name under which the npm package may keep its binary.
func isProgram(file string) bool { return strings.TrimPrefix(screen.Base(file), ".") == Name }

// ResumeCommand is as in harness.Observer.
func ResumeCommand(sessionID string) []string {
	return []string{Name, "--session", sessionID}
}
