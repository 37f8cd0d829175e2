package codex

import (
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/screen"
)

var programFlags = screen.Flags{
	One: `-a --ask-for-approval --add-dir -C --cd --color -c --config --disable --enable --listen --local-provider -m --model
		-o --output-last-message --output-schema -p --profile --remote --remote-auth-token-env -s --sandbox`,
	Many: "-i --image",
}

// Recognize implements harness.Observer.
func (*Harness) Recognize(argv []string) (harness.Program, bool) {
	args, ok := screen.Arguments(argv, isProgram)
	if !ok {
		return harness.Program{}, false
	}
	command := programFlags.Parse(args)
	if command.Has("-h", "--help", "-V", "--version") || strings.HasPrefix(screen.Lines(args).At(0), "--codex-run-as") {
		return harness.Program{}, false
	}
	switch command.Words.At(0) {
	case "exec", "e", "review":
		return harness.Program{Mode: harness.ModeHeadless, SessionID: resumedThread(command.Words[1:])}, true
	case "app-server", "mcp-server", "exec-server", "remote-control":
		return harness.Program{Mode: harness.ModeService}, true
	case "a", "agents", "apply", "archive", "cloud", "completion", "debug", "delete", "doctor", "features", "help", "login",
		"logout", "mcp", "migrate-nfs-db", "migrate-rollouts", "plugin", "queue", "sandbox", "unarchive", "update":
		return harness.Program{}, false
	}
	return harness.Program{Mode: harness.ModeInteractive, SessionID: resumedThread(command.Words)}, true
}

// isProgram also knows the names under which releases are published.
func isProgram(file string) bool {
	name := screen.Base(file)
	return name == Name || strings.HasPrefix(name, "codex-x86_64-") || strings.HasPrefix(name, "codex-aarch64-")
}

func resumedThread(words screen.Lines) string {
	if words.At(0) != "resume" {
		return ""
	}
	return screen.UUID(words.At(1))
}

// ResumeCommand implements harness.Observer.
func (*Harness) ResumeCommand(sessionID string) []string { return []string{Name, "resume", sessionID} }
