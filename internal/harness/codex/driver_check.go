package codex

import (
	"context"
	"errors"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

const checkTimeout = 10 * time.Second

// Check implements harness.Driver.
func (*Harness) Check(ctx context.Context, spec harness.Spec) error {
	if len(spec.Tools.Only)+len(spec.Tools.Rules) > 0 {
		return model.Invalid("Codex cannot hold a worker to a list of tools, or to rules for them").
			WithFix(`Use the agent's "tools" switches for edits, the shell and the web, or another harness.`)
	}
	if spec.Resume == "" && spec.Parent != nil && spec.Parent.Full {
		return model.Invalid("a Codex worker cannot be given its parent's whole conversation").
			WithFix(`Set the agent's context to "digest".`)
	}
	if err := checkSetup(ctx, spec); err != nil {
		return err
	}
	return ctx.Err()
}

// checkSetup asks Codex, so that covey reads no credentials. Whatever keeps it from answering is left for Run to report.
func checkSetup(ctx context.Context, spec harness.Spec) *model.Error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	server, err := startServer(ctx, spec, func(rpcMessage) {})
	if err != nil {
		return nil
	}
	defer server.stop()

	_, err = server.handshake(ctx, spec)
	if refusal, ok := errors.AsType[*rpcError](err); ok {
		return model.Invalid("Codex cannot start: %s", excerpt(refusal.Message)).WithFix("Correct its settings, and check that `codex exec hello` works here.")
	}
	var login struct {
		Account            *struct{}
		RequiresOpenaiAuth bool
	}
	if err == nil && server.client.call(ctx, "account/read", fields{}, &login) == nil && login.RequiresOpenaiAuth && login.Account == nil {
		return model.Invalid("Codex is not logged in").WithFix(loginFix)
	}
	return nil
}
