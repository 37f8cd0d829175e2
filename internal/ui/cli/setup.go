package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/setup"
	"covey/internal/sys/proc"
	"covey/internal/sys/statedir"
	"covey/internal/text"
	"covey/internal/ui/view"
)

type setupFlags struct {
	dryRun, remove, yes bool
	// statusLine counts only if hasStatusLine says that it was given.
	statusLine, hasStatusLine bool
}

// setupReport is what "covey setup" reports.
type setupReport struct {
	Changes []*setup.Change `json:"changes"`
	Applied bool            `json:"applied"`
}

func (a *App) setupCommand() *cobra.Command {
	var flags setupFlags
	cmd := &cobra.Command{
		Use:   "setup [HARNESS]",
		Short: "Add covey's hooks, plugin and MCP server to the harnesses' settings",
		Long: `Add covey's hooks, plugin and MCP server to the settings of one harness, or of all that are installed.
It shows the change, asks, and keeps a backup. covey watches agents without set-up too.
At a terminal it also offers to take Claude Code's status line, from which covey reads the quota. Your own goes on showing.`,
		Example: "  covey setup --dry-run\n  covey setup claude --yes --statusline\n  covey setup --remove",
		Args:    argCount(0, 1),
		RunE: func(cmd *cobra.Command, names []string) error {
			flags.hasStatusLine = cmd.Flags().Changed("statusline")
			if flags.remove && flags.hasStatusLine {
				return model.Invalid("--remove takes out all of covey's entries").WithFix("To give back only the status line, use --statusline=false alone.")
			}
			return a.setUp(names, flags)
		},
	}
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "only show the change")
	cmd.Flags().BoolVar(&flags.remove, "remove", false, "take covey's entries out again")
	cmd.Flags().BoolVarP(&flags.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&flags.statusLine, "statusline", false, "take Claude Code's status line; --statusline=false gives it back")
	return cmd
}

func (a *App) setUp(names []string, flags setupFlags) error {
	dir, err := statedir.Find(a.Env)
	if err != nil {
		return err
	}
	changes, err := a.planSetup(dir, names, flags)
	if err != nil {
		return err
	}
	for _, change := range changes {
		if !a.json {
			printDiff(a.out, change.Diff)
		} else if !flags.yes && !flags.dryRun {
			printDiff(a.errOut, change.Diff)
		}
	}
	if len(changes) == 0 {
		a.hint("Nothing to change.")
	}
	if len(changes) == 0 || flags.dryRun {
		return a.report(setupReport{Changes: changes}, func() {})
	}
	if !flags.yes {
		if err := a.confirmSetup(); err != nil {
			return err
		}
	}
	if err := a.applySetup(dir, changes); err != nil {
		return err
	}
	return a.report(setupReport{Changes: changes, Applied: true}, func() {})
}

// applySetup names each of the user's files that it changes, and a folder of covey's own files once.
func (a *App) applySetup(dir statedir.Dir, changes []*setup.Change) error {
	var last string
	for _, change := range changes {
		if err := change.Apply(dir); err != nil {
			return err
		}
		changed := change.Path
		if change.OwnsFile() {
			changed = filepath.Dir(changed)
		}
		if changed != last {
			a.errOut.print(view.Plain.Line("Changed " + a.shortPath(changed) + "."))
		}
		if change.Backup != "" && !change.OwnsFile() {
			a.hint("The backup is %s.", a.shortPath(change.Backup))
		}
		last = changed
	}
	for _, change := range changes {
		if change.Approval != "" {
			a.errOut.print(view.Yellow.Line(change.Approval))
		}
	}
	return nil
}

func (a *App) planSetup(dir statedir.Dir, names []string, flags setupFlags) ([]*setup.Change, error) {
	covey, err := a.executablePath()
	if err != nil {
		return nil, err
	}
	var (
		known []string
		edits []harness.Edit
	)
	for _, h := range a.allHarnesses(dir) {
		name := h.Info().Name
		known = append(known, name)
		installer, needsSetup := h.(harness.Installer)
		_, onPath := proc.LookPath(a.Env, h.Info().Executable())
		switch named := slices.Contains(names, name); {
		case len(names) > 0 && !named:
		case h.Info().Optional && !named && !onPath && (!needsSetup || !flags.remove):
		case !needsSetup:
			a.hint("%s needs no set-up.", name)
		case named || onPath || flags.remove:
			edits = append(edits, installer.Edits(a.Env, covey)...)
		default:
			a.hint(`%s is not on PATH; "covey setup %[1]s" sets it up all the same.`, name)
		}
	}
	if len(names) > 0 && !slices.Contains(known, names[0]) {
		return nil, model.Invalid("unknown harness %q", names[0]).WithFix("Use %s.", text.Or(known))
	}
	if flags.remove {
		return setup.Remove(dir, edits)
	}
	for i, edit := range edits {
		edits[i] = a.settleOffer(edit, flags)
	}
	return setup.Install(edits)
}

// settleOffer takes up an offer only on the user's word, which --yes is not.
func (a *App) settleOffer(edit harness.Edit, flags setupFlags) harness.Edit {
	switch {
	case edit.Offer == "":
	case flags.statusLine:
		return setup.Accepted(edit)
	case flags.hasStatusLine:
		return setup.Withdrawn(edit)
	case !setup.IsOpenOffer(edit):
	case flags.yes || flags.dryRun || !term.IsTerminal(int(a.Stdin.Fd())):
		a.hint("With --statusline, covey also reads the quota from Claude Code's status line.")
	case a.askYesOrNo(edit.Offer):
		return setup.Accepted(edit)
	}
	return edit
}

// executablePath prefers the name on PATH, which outlasts an upgrade that moves the file.
func (a *App) executablePath() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find covey's own file: %w", err)
	}
	if onPath, found := proc.LookPath(a.Env, "covey"); found {
		own, ownErr := os.Stat(self)
		other, otherErr := os.Stat(onPath)
		if ownErr == nil && otherErr == nil && os.SameFile(own, other) {
			return onPath, nil
		}
	}
	return self, nil
}

func printDiff(c *console, diff string) {
	for line := range strings.Lines(text.Safe(diff)) {
		style := view.Plain
		switch line[0] {
		case '+':
			style = view.Green
		case '-':
			style = view.Red
		case '@':
			style = view.Faint
		}
		c.print(style.Paint(strings.TrimSuffix(line, "\n")))
	}
}

func (a *App) confirmSetup() error {
	if !term.IsTerminal(int(a.Stdin.Fd())) {
		return model.Invalid("nothing was changed, as there is no terminal to ask at").WithFix("Add --yes to make this change.")
	}
	return a.confirm("Make this change?")
}
