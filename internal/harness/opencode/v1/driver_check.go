package v1

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/text"
)

const loginFix = "Run `opencode auth login`."

// profile is one of OpenCode's own agents, with the user's settings applied.
type profile struct {
	Name       string    `json:"name"`
	Mode       string    `json:"mode"`
	Hidden     bool      `json:"hidden"`
	Model      *modelRef `json:"model"`
	Permission ruleset   `json:"permission"`
}

// inspect finds the profile that a worker runs under, and checks that its
// model can be called.
func inspect(ctx context.Context, b backend, spec harness.Spec) (profile, error) {
	p, err := defaultProfile(ctx, b.api().in(spec.Dir))
	if _, broken := errors.AsType[*model.Error](err); broken {
		b.retire() // it would not notice the corrected settings
	}
	if err != nil {
		return profile{}, err
	}
	available, err := b.catalog(ctx, spec.Dir)
	if err != nil {
		return profile{}, err
	}
	name := cmp.Or(spec.Model, p.Model.String(), available.Default)
	if !available.hasProvider(name) {
		b.retire() // it would not notice the login
	}
	return p, available.check(name)
}

func defaultProfile(ctx context.Context, c client) (profile, error) {
	var profiles []profile
	err := c.call(ctx, http.MethodGet, "/agent", nil, &profiles)
	if refusal, ok := errors.AsType[*statusError](err); ok && strings.HasPrefix(refusal.Name, "Config") {
		return profile{}, refusal.brokenSettings()
	}
	if err != nil {
		return profile{}, err
	}
	for _, p := range profiles { // the default comes first
		if p.Mode != "subagent" && !p.Hidden {
			return p, nil
		}
	}
	return profile{}, model.Invalid("OpenCode's settings disable all its primary agents").
		WithFix("Enable one, such as build, in opencode.json.")
}

// catalog is the plugin's report of the models that can be called from a
// directory. OpenCode's own routes list them along with their API keys.
type catalog struct {
	Directory string   `json:"directory"`
	Models    []string `json:"models"`
	// Default is empty if the settings leave the choice to OpenCode.
	Default string `json:"default"`
	Error   string `json:"error"`
}

func (c catalog) hasProvider(name string) bool {
	provider, _, qualified := strings.Cut(name, "/")
	return slices.ContainsFunc(c.Models, func(m string) bool { return !qualified || strings.HasPrefix(m, provider+"/") })
}

// check reports why a model cannot be called. An empty name stands for any.
func (c catalog) check(name string) error {
	switch {
	case c.Error != "":
		return model.Invalid("OpenCode cannot list its models: %s", harness.Quote(c.Error)).
			WithFix("Run `opencode models` to see why.")
	case len(c.Models) == 0:
		return model.Invalid("OpenCode is not logged in to any provider").WithFix(loginFix)
	case name == "" || slices.Contains(c.Models, name):
		return nil
	}
	fix := "`opencode models` lists those that you can use, such as " + c.Models[0] + "."
	if nearest, ok := text.Nearest(name, c.Models); ok {
		fix = "Did you mean " + nearest + "? `opencode models` lists those that you can use."
	}
	if !c.hasProvider(name) {
		return model.Invalid("OpenCode is not logged in to the provider of the model %q", name).
			WithFix("Run `opencode auth login`, or choose another model. %s", fix)
	}
	return model.Invalid("OpenCode has no model %q", name).WithFix("%s", fix)
}
