package client

import (
	"context"
	"errors"
	"fmt"
	"os"

	"covey/internal/model"
	"covey/internal/sys/wakeup"
	"covey/internal/version"
)

// Restart has this program take the daemon's place, with env as its environment, and describes the new daemon.
func (c *Client) Restart(ctx context.Context, env model.Env, grace *model.Duration) (model.DaemonInfo, error) {
	self, err := ownProgram()
	if err != nil {
		return model.DaemonInfo{}, err
	}
	return c.RestartAs(ctx, model.RestartRequest{Program: self, Env: env, Grace: grace})
}

// RestartAs has a program take the daemon's place, and describes the daemon that then serves.
// If that is the old one, the error says why. A daemon of a release that cannot hand over gives a not-found error.
func (c *Client) RestartAs(ctx context.Context, req model.RestartRequest) (model.DaemonInfo, error) {
	old, err := call[model.DaemonInfo](ctx, c, post(req, "daemon", "restart"))
	if err != nil {
		return old, err
	}
	for {
		info, err := c.Daemon(ctx)
		switch {
		case errors.Is(err, ErrNoDaemon):
			return info, fmt.Errorf("no daemon has come up after the restart: see %s", c.dir.Log())
		case err != nil:
			return info, err
		case info.StartedAt.Equal(old.StartedAt):
			if err := wakeup.Sleep(ctx, pollInterval); err != nil {
				return info, err
			}
		case info.RestartFailure != "":
			failure := &model.Error{Code: model.CodeInternal, Message: fmt.Sprintf("%s has not taken over: %s", req.Program, info.RestartFailure)}
			return info, failure.WithFix("The old daemon goes on with all its work.")
		default:
			return info, nil
		}
	}
}

// IsNews reports true the first time that this program asks about a daemon, in any process.
func (c *Client) IsNews(daemon model.DaemonInfo) bool {
	path, pair := c.dir.Path("daemon.noticed"), fmt.Sprintln(daemon.StartedAt.UnixNano(), version.Build().Time.UnixNano())
	if last, _ := os.ReadFile(path); string(last) == pair {
		return false
	}
	_ = os.WriteFile(path, []byte(pair), 0o600) // at worst it is news again
	return true
}

func ownProgram() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find covey's own program: %w", err)
	}
	return self, nil
}
