package common

import (
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/text"
)

// Catalog is the plugin's report of the models that can be called from a
// directory. OpenCode's own routes list them along with their API keys.
type Catalog struct {
	Directory string   `json:"directory"`
	Models    []string `json:"models"`
	Windows   Windows  `json:"windows"`
	// Default is empty if the settings leave the choice to OpenCode.
	Default string `json:"default"`
	Error   string `json:"error"`
}

// HasProvider reports whether the provider of a model has a login.
func (c Catalog) HasProvider(name string) bool {
	provider, _, qualified := strings.Cut(name, "/")
	return slices.ContainsFunc(c.Models, func(m string) bool { return !qualified || strings.HasPrefix(m, provider+"/") })
}

// Check reports why a model cannot be called. An empty name stands for any.
func (c Catalog) Check(name string) error {
	switch {
	case c.Error != "":
		return model.Invalid("OpenCode cannot list its models: %s", harness.Quote(c.Error)).
			WithFix("Run `opencode models` to see why.")
	case len(c.Models) == 0:
		return model.Invalid("OpenCode is not logged in to any provider").WithFix(LoginFix)
	case name == "" || slices.Contains(c.Models, name):
		return nil
	}
	fix := "`opencode models` lists those that you can use, such as " + c.Models[0] + "."
	if nearest, ok := text.Nearest(name, c.Models); ok {
		fix = "Did you mean " + nearest + "? `opencode models` lists those that you can use."
	}
	if !c.HasProvider(name) {
		return model.Invalid("OpenCode is not logged in to the provider of the model %q", name).
			WithFix("Run `opencode auth login`, or choose another model. %s", fix).At("model")
	}
	return model.Invalid("OpenCode has no model %q", name).WithFix("%s", fix).At("model")
}

// NoAgent is the error of settings that leave a worker no agent to run under.
func NoAgent() *model.Error {
	return model.Invalid("OpenCode's settings disable all its primary agents").WithFix("Enable one, such as build, in opencode.json.")
}

// Windows are the sizes of models' contexts, by name. Zero is unknown.
type Windows map[string]int64

// Reporting returns an emit that also reports the window of each model that a worker turns to.
func (w Windows) Reporting(emit func(harness.Event)) func(harness.Event) {
	var latest string
	return func(e harness.Event) {
		emit(e)
		if e.Call != nil && e.Call.Model != latest && w[e.Call.Model] > 0 {
			latest = e.Call.Model
			emit(harness.Event{Context: &model.ContextFill{Size: w[latest]}})
		}
	}
}
