package v1

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/permission"
	"covey/internal/model"
)

// profile is one of OpenCode's own agents, with the user's settings applied.
type profile struct {
	Name       string           `json:"name"`
	Mode       string           `json:"mode"`
	Hidden     bool             `json:"hidden"`
	Model      *modelRef        `json:"model"`
	Permission permission.Rules `json:"permission"`

	windows common.Windows
}

// inspect finds the profile that a worker runs under, and checks that its
// model can be called.
func inspect(ctx context.Context, b backend, spec harness.Spec) (profile, error) {
	p, err := defaultProfile(ctx, b.api().In(spec.Dir))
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
	if !available.HasProvider(name) {
		b.retire() // it would not notice the login
	}
	p.windows = available.Windows
	return p, available.Check(name)
}

func defaultProfile(ctx context.Context, c common.Client) (profile, error) {
	var profiles []profile
	err := c.Call(ctx, http.MethodGet, "/agent", nil, &profiles)
	if refusal, ok := errors.AsType[*common.StatusError](err); ok {
		var f failure
		if json.Unmarshal(refusal.Body, &f) == nil && strings.HasPrefix(f.Name, "Config") {
			return profile{}, f.brokenSettings()
		}
	}
	if err != nil {
		return profile{}, err
	}
	for _, p := range profiles { // the default comes first
		if p.Mode != "subagent" && !p.Hidden {
			return p, nil
		}
	}
	return profile{}, common.NoAgent()
}
