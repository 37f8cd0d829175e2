package codex_test

import (
	"strings"
	"testing"

	"covey/internal/harness/codex"
	"covey/internal/model"
)

func TestServerMergesIntoTheConfigAndComesOutAgain(t *testing.T) {
	const theirs = "# mine\nnote = '''\n[mcp_servers.covey]\n'''\n\n[mcp_servers.other] # kept\ncommand = 'x'\n"
	env := model.Env{"HOME=/h", "MY_KEY=secret", "PWD=/p", "odd-name=1"}
	edit, moved := codex.New().Edits(env, `/a "b"/covey`)[0], codex.New().Edits(env, "/new/covey")[0]
	apply := func(change func([]byte) ([]byte, error), content string) string {
		t.Helper()
		changed, err := change([]byte(content))
		if err != nil {
			t.Fatalf("%q: %v", content, err)
		}
		return string(changed)
	}
	for _, original := range []string{"", theirs, strings.ReplaceAll(theirs, "\n", "\r\n"), "\uFEFF" + theirs} {
		installed := apply(edit.Install, original)
		added, kept := strings.CutPrefix(installed, original)
		if !kept || !strings.Contains(added, `"/a \"b\"/covey"`) || !strings.Contains(added, `"MY_KEY"`) ||
			strings.Contains(added, "secret") || strings.Contains(added, "PWD") || apply(edit.Install, installed) != installed {
			t.Errorf("%q became:\n%s", original, installed)
		}
		if renewed := apply(moved.Install, installed); renewed != apply(moved.Install, original) {
			t.Errorf("renewing made:\n%s", renewed)
		}
		if removed := apply(moved.Remove, installed); removed != original {
			t.Errorf("%q came back as %q", original, removed)
		}
	}

	const later = "\n# about projects\n[projects.'/p']\ntrust_level = 'trusted'\n"
	grown := apply(edit.Install, theirs) + later + "\n[mcp_servers.\"covey\".tools.task_start]\nlist = [\n 1,\n] # why"
	if removed := apply(edit.Remove, grown); removed != theirs+later {
		t.Errorf("removal left %q", removed)
	}
	if removed := apply(edit.Remove, apply(edit.Install, "a = 1")); removed != "a = 1\n" {
		t.Errorf("removal left %q", removed)
	}
	for content, want := range map[string]string{
		"a = 1\nb = ": "line 2", "mcp_servers = {}\n": "tables", "[mcp_servers.covey]\nurl = 'x'\n": "another MCP server",
	} {
		if _, err := edit.Install([]byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives the error %v, want one with %q", content, err, want)
		}
	}
}
