package claude

import (
	"path"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/screen"
)

var programFlags = screen.Flags{
	One: `--agent --agents --agent-color --agent-id --agent-name --agent-type --append-system-prompt
		--append-system-prompt-file --autocompact --debug-file --effort --environment --fallback-model --input-format
		--json-schema --lead-verify-key --max-budget-usd --max-turns --model -n --name --output-format --parent-session-id
		--permission-mode --permission-prompt-tool --permission-prompts --plugin-dir --plugin-url --session-id
		--setting-sources --settings --system-prompt --system-prompt-file --team-name --teammate-mode`,
	Optional: "--cloud -d --debug --from-pr --prompt-suggestions --remote-control -r --resume --teleport -w --worktree",
	Many:     "--add-dir --allowedTools --allowed-tools --betas --disallowedTools --disallowed-tools --file --mcp-config --tools",
}

// Recognize implements harness.Observer.
func (*Harness) Recognize(argv []string) (harness.Program, bool) {
	args, ok := screen.Arguments(argv, isProgram)
	if !ok {
		return harness.Program{}, false
	}
	command := programFlags.Parse(args)
	switch {
	case command.Has("-h", "--help", "-v", "--version", "--bg", "--background", "--ripgrep", "--chrome-native-host", "--claude-in-chrome-mcp"):
		return harness.Program{}, false
	// The Agent SDK leaves out -p.
	case command.Has("-p", "--print", "--input-format", "--output-format"):
		return harness.Program{Mode: harness.ModeHeadless, SessionID: namedSession(command)}, true
	}
	switch command.Words.At(0) {
	case "daemon", "bg-spare", "bg-pty-host", "gateway", "remote-control":
		return harness.Program{Mode: harness.ModeService}, true
	case "attach":
		return harness.Program{Mode: harness.ModeInteractive, Job: command.Words.At(1)}, true
	case "mcp":
		if command.Words.At(1) == "serve" {
			return harness.Program{Mode: harness.ModeService}, true
		}
		return harness.Program{}, false
	case "agents", "auth", "auto-mode", "config", "doctor", "import", "install", "kill", "logs", "plugin", "plugins",
		"purge", "respawn", "rm", "setup-token", "stop", "ultrareview", "update", "upgrade":
		return harness.Program{}, false
	}
	return harness.Program{
		Mode: harness.ModeInteractive, SessionID: namedSession(command), Team: command.Value("--team-name"), Member: command.Value("--agent-name"),
	}, true
}

func isProgram(file string) bool {
	folder, _ := path.Split(file)
	return screen.Base(file) == Name || strings.HasSuffix(folder, "/claude/versions/") || strings.HasSuffix(file, "/claude-code/cli.js")
}

func namedSession(command screen.Command) string {
	if command.Has("--session-id", "--fork-session") {
		return screen.UUID(command.Value("--session-id"))
	}
	return screen.UUID(command.Value("--resume", "-r"))
}

// ResumeCommand implements harness.Observer.
func (*Harness) ResumeCommand(sessionID string) []string {
	return []string{Name, "--resume", sessionID}
}
