package codex_test

import (
	"strings"
	"testing"

	"covey/internal/harness/codex"
	"covey/internal/harness/screen/screentest"
)

func TestRecognize(t *testing.T) {
	const id = "1c396010-5792-4733-9304-f57674a06bc1"
	observer := codex.New()
	screentest.Programs(t, observer, map[string]string{
		"codex -s read-only":                                  "interactive",
		"node /usr/bin/codex resume " + id:                    "interactive " + id,
		"bun /x/@openai/codex/bin/codex.js resume --last":     "interactive",
		"codex fork " + id:                                    "interactive",
		"codex -p exec":                                       "interactive",
		"codex -c model=x --cd=/tmp exec --json hi":           "headless",
		"/opt/codex-x86_64-unknown-linux-musl e resume " + id: "headless " + id,
		"codex app-server --listen unix:// --managed-daemon":  "service",
		"codex app-server daemon pid-update-loop":             "service",
		"codex mcp-server":                                    "service",
		"codex login":                                         "",
		"codex exec --help":                                   "",
		"/x/bin/codex-code-mode-host --listen grpc+stdio://":  "",
		"codex-linux-sandbox --command-cwd /app":              "",
		"man codex":                                           "",
	})
	screentest.Programs(t, observer, map[string]string{strings.Join(observer.ResumeCommand(id), " "): "interactive " + id})
}
