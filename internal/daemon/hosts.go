package daemon

import (
	"context"
	"net/http"

	"covey/internal/remote/hosts"
	"covey/internal/store"
)

func (d Daemon) startHosts(ctx context.Context, _ *store.Store) *hosts.Set {
	return hosts.Start(ctx, hosts.Config{
		File: d.Dir.Path("hosts.json"), Env: d.Env, Log: d.Log,
		Follow: func(ctx context.Context, _ string, _ http.RoundTripper, _ func()) error {
			<-ctx.Done()
			return ctx.Err()
		},
		Forget: func(context.Context, string) error { return nil },
	})
}
