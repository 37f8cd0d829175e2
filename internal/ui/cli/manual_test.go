package cli

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var update = flag.Bool("update", false, "write docs/commands.md")

const manualHead = `# Commands

<!-- Written from the commands' help by "make docs". -->

Results go to stdout and progress to stderr, and every command that reports takes ` + "`--json`" + `. The exit status is 0 for
success, 1 if the work failed, and 2 if the call or the settings are wrong. A run is named by any unique prefix of its id,
or by its harness's session id.

` + "`covey` alone opens the [dashboard](dashboard.md), `covey --version` prints the version, and `covey completion SHELL`" + `
prints a shell's [completions](install.md#completions).
`

func TestTheManualHasEveryCommandAndFlag(t *testing.T) {
	const path = "../../../docs/commands.md"
	want := manual(newTestApp(t).rootCommand())
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf(`docs/commands.md differs from the commands' help (%v): run "make docs"`, err)
	}
}

func manual(root *cobra.Command) string {
	var index, sections strings.Builder
	for _, group := range root.Groups() {
		var links []string
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID && !cmd.Hidden {
				links = append(links, fmt.Sprintf("[%s](#covey-%[1]s)", cmd.Name()))
				walk(cmd, func(cmd *cobra.Command) { sections.WriteString(manualSection(cmd)) })
			}
		}
		fmt.Fprintf(&index, "| %s | %s |\n", group.ID, strings.Join(links, ", "))
	}
	return manualHead + "\n| To | Commands |\n|---|---|\n" + index.String() + sections.String()
}

func manualSection(cmd *cobra.Command) string {
	prose := strings.NewReplacer("<", `\<`, "*", `\*`, "|", `\|`)
	level := strings.Repeat("#", len(strings.Fields(cmd.CommandPath())))
	section := fmt.Sprintf("\n%s %s\n\n`%s`\n\n%s\n", level, cmd.CommandPath(), cmd.UseLine(), prose.Replace(cmp.Or(cmd.Long, cmd.Short+".")))
	if cmd.Example != "" {
		section += "\n```sh" + strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n") + "\n```\n"
	}
	if cmd.HasAvailableLocalFlags() {
		section += "\n| Flag | Meaning |\n|---|---|\n"
	}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		name := strings.TrimSpace("--" + f.Name + " " + value)
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if !f.Hidden {
			section += fmt.Sprintf("| `%s` | %s |\n", prose.Replace(name), prose.Replace(usage))
		}
	})
	return section
}
