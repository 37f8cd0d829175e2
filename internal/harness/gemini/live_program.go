package gemini

import (
	"cmp"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/screen"
)

var programFlags = screen.Flags{
	One: `-m --model -p --prompt -i --prompt-interactive --approval-mode --policy --admin-policy --allowed-mcp-server-names
		--allowed-tools -e --extensions --session-file --session-id --delete-session --include-directories -o --output-format`,
	Optional: "-r --resume -w --worktree",
}

// Recognize implements harness.Observer. The launcher and the Node process that it starts read the same.
func (*Harness) Recognize(argv []string) (harness.Program, bool) {
	args, ok := screen.Arguments(argv, isProgram)
	if !ok {
		return harness.Program{}, false
	}
	command := programFlags.Parse(args)
	session := screen.UUID(cmp.Or(command.Value("--session-id"), command.Value("--resume", "-r")))
	switch {
	case command.Has("-h", "--help", "-v", "--version", "-l", "--list-extensions", "--list-models", "--list-sessions", "--delete-session"):
		return harness.Program{}, false
	case command.Has("--acp", "--experimental-acp"):
		return harness.Program{Mode: harness.ModeService}, true
	case command.Has("-p", "--prompt"):
		return harness.Program{Mode: harness.ModeHeadless, SessionID: session}, true
	}
	switch command.Words.At(0) {
	case "extension", "extensions", "gemma", "hook", "hooks", "mcp", "models", "skill", "skills":
		return harness.Program{}, false
	}
	return harness.Program{Mode: harness.ModeInteractive, SessionID: session}, true
}

func isProgram(file string) bool {
	return screen.Base(file) == Name || strings.HasSuffix(file, "/gemini-cli/dist/index.js")
}

// ResumeCommand implements harness.Observer.
func (*Harness) ResumeCommand(sessionID string) []string {
	return []string{Name, "--resume", sessionID}
}
