package cli

import (
	"fmt"
	"strings"

	"covey/internal/ui/view"
)

// report prints a value as JSON if that was asked for, and else calls plain.
func (a *App) report(value any, plain func()) error {
	if a.json {
		return a.out.printJSON(value)
	}
	plain()
	return nil
}

func (a *App) warn(warnings []string) {
	for _, warning := range warnings {
		a.errOut.print(view.Warning(warning))
	}
}

func (a *App) hint(format string, args ...any) {
	a.errOut.print(view.Faint.Line(fmt.Sprintf(format, args...)))
}

// shortPath writes the home folder as a tilde.
func (a *App) shortPath(path string) string {
	if rest, ok := strings.CutPrefix(path, a.Env.Get("HOME")+"/"); ok && a.Env.Get("HOME") != "" {
		return "~/" + rest
	}
	return path
}
