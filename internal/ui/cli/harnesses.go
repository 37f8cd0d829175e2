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
	if observer, ok := harness.Find[harness.Observer](a.Harnesses(""), name); ok {
		return observer, nil
	}
	return nil, model.Invalid("covey does not know the screens of %q", name).WithFix("Choose %s.", text.Or(a.harnessNames()))
}
