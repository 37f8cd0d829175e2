package v2

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"

	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/serve"
	"covey/internal/model"
	"covey/internal/run/keeper"
)

const passwordVariable = "OPENCODE_PASSWORD"

// server is a running "opencode serve".
type server struct {
	*serve.Process
	client common.Client
	events eventSource
}

// startServer starts a private server in dir, which picks its own port. The caller must close it.
func startServer(ctx context.Context, program, dir string, env model.Env) (*server, error) {
	password := rand.Text()
	process, err := serve.Start(keeper.Command{
		Path: program,
		Args: []string{"serve", "--stdio", "--hostname", "127.0.0.1", "--port", "0"},
		Dir:  dir,
		Env:  env.With(passwordVariable, password),
	}, func(stderr string) string { return stderr })
	if err != nil {
		return nil, err
	}
	s := &server{Process: process, client: serve.NewClient("", password)}
	if err := s.Connect(ctx, s.readOutput, s.followEvents); err != nil {
		return s, err
	}
	s.EndIfFrozen(s.client, "/api/info")
	return s, nil
}

func (s *server) readOutput(listening func()) {
	for line := range common.ShortLines(s.Stdout) {
		var printed struct{ URL string }
		if s.client.Origin == "" && json.Unmarshal(line, &printed) == nil && printed.URL != "" {
			s.client.Origin = printed.URL
			listening()
		}
	}
}

func (s *server) followEvents(connected func()) {
	if stream, err := s.client.Open(context.Background(), http.MethodGet, "/api/event", nil); err == nil {
		defer stream.Close()
		s.events.follow(stream, connected)
	}
}

// catalog asks the plugin, which also shows that it has loaded.
func (s *server) catalog(ctx context.Context, dir string) (available common.Catalog, err error) {
	err = callPlugin(ctx, s.client.In(dir), "catalog", object{}, &available)
	if hasStatus(err, http.StatusBadRequest) {
		return available, serve.NoPlugin()
	}
	return available, err
}

// variablesOf gives an environment the form that OpenCode takes.
func variablesOf(env model.Env) map[string]string {
	variables := map[string]string{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	return variables
}
