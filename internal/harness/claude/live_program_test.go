package claude_test

import (
	"strings"
	"testing"

	"covey/internal/harness/claude"
	"covey/internal/harness/screen/screentest"
)

func TestRecognize(t *testing.T) {
	const id = "1c396010-5792-4733-9304-f57674a06bc1"
	observer := claude.New()
	screentest.Programs(t, observer, map[string]string{
		"claude": "interactive",
		"/usr/lib/node_modules/@anthropic-ai/claude-code/bin/claude.exe -c":               "interactive",
		"/home/dev/.local/share/claude/versions/2.1.328 --resume " + id:                   "interactive " + id,
		"node --no-warnings /usr/lib/node_modules/@anthropic-ai/claude-code/cli.js -p hi": "headless",
		"claude --resume=" + id:                                                    "interactive " + id,
		"claude -r parser":                                                         "interactive",
		"claude -r " + id + " --fork-session":                                      "interactive",
		"claude -r other --fork-session --session-id " + id:                        "interactive " + id,
		"claude --agent-id bob@team --agent-name update --parent-session-id " + id: "interactive",
		"claude --model opus -cp hi":                                               "headless",
		"claude --append-system-prompt -p":                                         "interactive",
		"claude --add-dir docs mcp":                                                "interactive",
		"claude --print --session-id " + id:                                        "headless " + id,
		"claude --settings s.json mcp serve":                                       "service",
		"claude daemon run":                                                        "service",
		"claude bg-spare":                                                          "service",
		"claude mcp list":                                                          "",
		"claude --version":                                                         "",
		"claude update":                                                            "",
		"vim claude.md":                                                            "",
		"sh -c claude":                                                             "",
		"node server.js claude":                                                    "",
		"":                                                                         "",
	})
	screentest.Programs(t, observer, map[string]string{strings.Join(observer.ResumeCommand(id), " "): "interactive " + id})
}
