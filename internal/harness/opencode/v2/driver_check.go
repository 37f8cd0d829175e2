package v2

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/harness/opencode/common/serve"
	"covey/internal/model"
)

// profile is one of OpenCode's own agents, with the user's settings applied.
type profile struct {
	ID          string   `json:"id"`
	Mode        string   `json:"mode"`
	Hidden      bool     `json:"hidden"`
	Model       modelRef `json:"model"`
	Permissions ruleset  `json:"permissions"`

	// windows is set for the default.
	windows common.Windows
}

// profiles are the agents that a person can talk to. The default comes first, and workers run under it.
type profiles []profile

// modelRef names a model. The zero value leaves the choice to OpenCode.
type modelRef struct {
	ProviderID string `json:"providerID"`
	ID         string `json:"id"`
	Variant    string `json:"variant,omitempty"`
}

// modelFor returns the model that a worker runs on.
func (p profiles) modelFor(spec harness.Spec) modelRef {
	if spec.Model == "" {
		return p[0].Model
	}
	name, variant, _ := strings.Cut(spec.Model, "#")
	provider, id, isQualified := strings.Cut(name, "/")
	if !isQualified {
		return modelRef{ID: name}
	}
	return modelRef{provider, id, variant}
}

// openingGrace is how long a directory that the user's OpenCode has just opened may list its agents before its providers.
const openingGrace = 3 * time.Second

// inspect lists the profiles in a worker's directory, and checks that its model can be called.
func inspect(ctx context.Context, b backend, spec harness.Spec) (agents profiles, err error) {
	poll(ctx, openingGrace, func() bool {
		agents, err = inspectOnce(ctx, b, spec)
		_, isRefusal := errors.AsType[*model.Error](err)
		return !isRefusal || spec.Kind != model.KindSubagent // covey's own server answers only once all has loaded
	})
	return agents, err
}

func inspectOnce(ctx context.Context, b backend, spec harness.Spec) (profiles, error) {
	agents, err := listAgents(ctx, b.api().In(spec.Dir))
	if err != nil {
		return nil, err
	}
	agents = slices.DeleteFunc(agents, func(p profile) bool { return p.Mode == "subagent" || p.Hidden })
	if len(agents) == 0 {
		b.retire()
		return nil, common.NoAgent()
	}
	available, err := b.catalog(ctx, spec.Dir)
	if err != nil {
		return nil, err
	}
	ref := agents.modelFor(spec)
	name := record.ModelName(ref.ProviderID, ref.ID)
	if !available.HasProvider(name) {
		b.retire() // it may not notice the login
	}
	agents[0].windows = available.Windows
	return agents, available.Check(name)
}

// listAgents also waits for the directory's plugins to load. One request waits for five seconds at most.
func listAgents(ctx context.Context, c common.Client) (agents profiles, err error) {
	poll(ctx, serve.StartTimeout, func() bool {
		agents, err = fetch[profiles](ctx, c, http.MethodGet, "/api/agent", nil)
		return !hasStatus(err, http.StatusServiceUnavailable)
	})
	return agents, err
}
