package claude

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"sync"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/keeper"
)

const (
	// maxInstructions stays under the 128 KiB that Linux allows one argument.
	maxInstructions = 120 << 10
	// loginTTL is how long a login is cached, since asking costs a process.
	loginTTL     = time.Hour
	loginTimeout = 10 * time.Second
)

// credentialVariables each give Claude Code a way to reach a model.
var credentialVariables = []string{
	"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN",
	"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY",
}

// Check implements harness.Driver.
func (h *Harness) Check(ctx context.Context, spec harness.Spec) error {
	if size := len(spec.Instructions); size > maxInstructions {
		return model.Invalid("the agent's prompt has %d bytes, and Claude Code can be given %d", size, maxInstructions).
			WithFix("Move the bulk of it to a file that the prompt names.")
	}
	if _, err := forkSource(ctx, spec); err != nil {
		return err
	}
	inEnv := slices.ContainsFunc(credentialVariables, func(name string) bool { return spec.Env.Get(name) != "" })
	if !inEnv && h.logins.missing(ctx, spec) {
		return model.Invalid("Claude Code is not logged in").WithFix(loginFix)
	}
	return ctx.Err()
}

// loginCache remembers when each of Claude Code's folders last had a login.
type loginCache struct {
	mu   sync.Mutex // held while asking, so that a batch asks once
	seen map[string]time.Time
}

func (l *loginCache) missing(ctx context.Context, spec harness.Spec) bool {
	folder := configFolder(spec.Env)
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.seen[folder]) < loginTTL {
		return false
	}
	loggedIn, known := queryLogin(ctx, spec)
	if loggedIn {
		l.seen[folder] = time.Now()
	}
	return known && !loggedIn
}

// queryLogin asks Claude Code, so that covey reads no credentials. Whatever keeps
// it from answering is left for Run to report.
func queryLogin(ctx context.Context, spec harness.Spec) (loggedIn, known bool) {
	p, err := keeper.Start(keeper.Command{Path: spec.Program, Args: []string{"auth", "status"}, Dir: spec.Dir, Env: spec.Env})
	if err != nil {
		return false, false
	}
	defer p.Close()
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, p.Stop)()

	var status struct {
		LoggedIn *bool `json:"loggedIn"`
	}
	// It is left to end by itself, as it may be renewing the login.
	out, _ := io.ReadAll(io.LimitReader(p.Stdout, 1<<20))
	if json.Unmarshal(out, &status) != nil || status.LoggedIn == nil {
		return false, false
	}
	return *status.LoggedIn, true
}
