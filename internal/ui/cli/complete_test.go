package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"covey/internal/harness"
	"covey/internal/harness/claude"
	"covey/internal/harness/codex"
	"covey/internal/harness/opencode"
	"covey/internal/model"
	"covey/internal/sys/statedir"
)

func newTestApp(t *testing.T) *App {
	return &App{
		Env: model.Env{"HOME=" + t.TempDir()},
		Harnesses: func(statedir.Dir) []harness.Harness {
			return []harness.Harness{claude.New(), opencode.New(""), codex.New()}
		},
	}
}

// offered returns the words that a shell gets for a command line, and cobra's directive.
func offered(t *testing.T, a *App, line string) (words []string, directive string) {
	t.Helper()
	var out strings.Builder
	root := a.rootCommand()
	root.SetOut(&out)
	root.SetErr(new(strings.Builder))
	root.SetArgs(append([]string{cobra.ShellCompNoDescRequestCmd}, strings.Split(line, " ")...))
	if err := root.ExecuteContext(t.Context()); err != nil {
		t.Fatal(err)
	}
	words = strings.Fields(out.String())
	return words[:len(words)-1], words[len(words)-1]
}

func TestCompletionNeedsNoDaemonAndStartsNone(t *testing.T) {
	a, project := newTestApp(t), t.TempDir()
	t.Chdir(project)
	if err := os.Mkdir(".covey", 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(".covey/covey.json", []byte(`{"agents": {"critic": {}}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"run --agent c":                   "coder critic",
		"run --harness ":                  "claude opencode codex",
		"run --permissions a":             "ask edits allow deny", // the shell narrows fixed choices
		"run ":                            "",
		"guard --action ":                 "warn ask stop",
		"run --model ":                    "",
		"setup co":                        "codex",
		"setup codex ":                    "",
		"workflow run ":                   "build research",
		"workflow run build ":             "",
		"team run --member bob=re":        "bob=reviewer",
		"team run --member bob=coder@o":   "bob=coder@opencode",
		"team run --member $(date)=coder": "",
		"ps --status failed,b":            "failed,blocked",
		"show ":                           "",
		"answer 9c1e ":                    "",
		"team stop 9c1e ":                 "",
	} {
		words, directive := offered(t, a, line)
		if !slices.Equal(words, strings.Fields(want)) || directive == ":0" {
			t.Errorf("%q is offered %q with directive %s, want %q and no files", line, words, directive, want)
		}
	}
	if _, directive := offered(t, a, "run --file "); directive != ":0" {
		t.Errorf("--file has directive %s, want files", directive)
	}
	if left, _ := filepath.Glob(filepath.Join(a.Env.Get("HOME"), "*")); len(left) > 0 {
		t.Errorf("completion left %v", left)
	}
}

func TestEveryArgumentThatNamesSomethingIsCompleted(t *testing.T) {
	a := newTestApp(t)
	unused := a.argumentCompleters()
	walk(a.rootCommand(), func(cmd *cobra.Command) {
		delete(unused, cmd.CommandPath())
		names := func(thing string) bool { return strings.Contains(cmd.Use, thing) }
		if slices.ContainsFunc([]string{"RUN", "TEAM", "HARNESS"}, names) && cmd.ValidArgsFunction == nil {
			t.Errorf("nothing completes %q: add it to argumentSources", cmd.UseLine())
		}
	})
	for path := range unused {
		t.Errorf("%q has a source, but is no command", path)
	}
}
