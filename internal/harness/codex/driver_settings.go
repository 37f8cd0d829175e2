package codex

import (
	"context"
	"strings"

	"covey/internal/harness"
)

// settings are those of the user's, in one folder, that a worker's must build on.
type settings struct {
	Instructions string              `json:"developer_instructions"`
	Profile      string              `json:"default_permissions"`
	Servers      map[string]struct{} `json:"mcp_servers"`
	hooks        []listedHook
}

// hasOwnProfile reports whether the user has a profile that may deny reads, which those built in do not.
func (s settings) hasOwnProfile() bool { return s.Profile != "" && !strings.HasPrefix(s.Profile, ":") }

// handshake must come before any other call.
func (s *server) handshake(ctx context.Context, spec harness.Spec) (settings, error) {
	// Tools that the client carries out are part of the experimental API.
	if err := s.client.initialize(ctx, fields{"experimentalApi": true, "optOutNotificationMethods": workerOptOuts}); err != nil {
		return settings{}, err
	}
	var read struct{ Config settings }
	err := s.client.call(ctx, "config/read", fields{"cwd": spec.Dir}, &read)
	if err != nil {
		return settings{}, err
	}
	var listed hookListing
	err = s.client.call(ctx, "hooks/list", fields{"cwds": []string{spec.Dir}}, &listed)
	read.Config.hooks = listed.all()
	return read.Config, err
}
