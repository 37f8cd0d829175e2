package cli

import (
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/text"
)

func (a *App) harnessNames() (names []string) {
	for _, h := range a.Harnesses("") {
		names = append(names, h.Info().Name)
	}
	return names
}

func (a *App) observer(name string) (harness.Observer, error) {
	for _, h := range a.Harnesses("") {
		if observer, ok := h.(harness.Observer); ok && h.Info().Name == name {
			return observer, nil
		}
	}
	return nil, model.Invalid("covey does not know the screens of %q", name).WithFix("Choose %s.", text.Or(a.harnessNames()))
}
