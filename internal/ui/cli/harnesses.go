package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/statedir"
	"covey/internal/text"
)

// allHarnesses returns the built-in harnesses and, unless the settings are broken, those that the user adds.
func (a *App) allHarnesses(dir statedir.Dir) []harness.Harness {
	builtIn := a.Harnesses(dir)
	added, _ := config.Loader{Harnesses: builtIn}.AddedHarnesses(a.Env)
	return a.NewHarness.Extend(builtIn, added)
}

func harnessNames[H harness.Harness](harnesses []H) (names []string) {
	for _, h := range harnesses {
		names = append(names, h.Info().Name)
	}
	return names
}

// harnessFilterFlag reads the settings only once it is given, so that other commands need not.
func (a *App) harnessFilterFlag(cmd *cobra.Command, into *string) {
	parse := func(name string) (string, error) {
		if known := harnessNames(a.allHarnesses("")); !slices.Contains(known, name) {
			return "", fmt.Errorf("choose %s", text.Or(known))
		}
		return name, nil
	}
	choices := append(harnessNames(a.Harnesses("")), "one that you added")
	cmd.Flags().Var(parsedFlag[string]{into, "WORD", parse}, "harness", "only one harness's: "+text.Or(choices))
}

// observerNames names the harnesses whose screens covey knows.
func (a *App) observerNames() []string {
	return harnessNames(harness.All[harness.Observer](a.Harnesses("")))
}

func (a *App) observer(name string) (harness.Observer, error) {
	if observer, ok := harness.Find[harness.Observer](a.Harnesses(""), name); ok {
		return observer, nil
	}
	return nil, model.Invalid("covey does not know the screens of %q", name).WithFix("Choose %s.", text.Or(a.observerNames()))
}
