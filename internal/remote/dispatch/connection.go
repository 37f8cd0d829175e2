package dispatch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/remote/fleet/program"
	"covey/internal/remote/link"
	"covey/internal/sys/proxy"
	"covey/internal/sys/safefile"
	"covey/internal/text"
)

const maxFileSize, maxReasonLength = 64 << 10, 400

var (
	// fileVariables are those of Temporal's that name a file.
	fileVariables = []string{"TEMPORAL_CONFIG_FILE", "TEMPORAL_TLS_CLIENT_CERT_PATH", "TEMPORAL_TLS_CLIENT_KEY_PATH", "TEMPORAL_TLS_SERVER_CA_CERT_PATH"}
	// savedVariables are those that hold no secret.
	savedVariables = append([]string{"TEMPORAL_PROFILE", "TEMPORAL_TLS", "TEMPORAL_TLS_SERVER_NAME", "TEMPORAL_TLS_DISABLE_HOST_VERIFICATION"}, fileVariables...)
)

// connection is what it takes to reach a fleet.
type connection struct {
	model.TemporalTarget
	// Env has the caller's variables for Temporal and for a proxy, sorted.
	Env model.Env `json:"env"`
}

// next returns the connection that a request asks for. What it leaves out stays as it is, unless it names another
// server or profile: a key never goes to a server that it was not given for.
func (c connection) next(req model.UseFleetRequest) connection {
	env := variablesOf(req.Env)
	next := connection{Env: env, TemporalTarget: model.TemporalTarget{
		Address: cmp.Or(req.Address, req.Env.Get("TEMPORAL_ADDRESS")), Namespace: cmp.Or(req.Namespace, req.Env.Get("TEMPORAL_NAMESPACE")),
	}}
	keeps := func(given, current string) bool { return given == "" || given == current }
	keepsVariable := func(name string) bool { return keeps(env.Get(name), c.Env.Get(name)) }
	if keeps(next.Address, c.Address) && keepsVariable("TEMPORAL_PROFILE") && keepsVariable("TEMPORAL_CONFIG_FILE") {
		next.Address, next.Namespace, next.Env = c.Address, cmp.Or(next.Namespace, c.Namespace), slices.Clone(c.Env)
		for _, entry := range env {
			name, value, _ := strings.Cut(entry, "=")
			next.Env = next.Env.With(name, value)
		}
	}
	slices.Sort(next.Env)
	return next
}

// variablesOf picks a caller's variables for a link, which runs in another directory.
func variablesOf(caller model.Env) model.Env {
	env := caller.Only(append([]string{"TEMPORAL_*"}, proxy.Variables...)...).Without("TEMPORAL_ADDRESS", "TEMPORAL_NAMESPACE")
	for _, name := range fileVariables {
		if path := env.Get(name); path != "" {
			env = env.With(name, caller.Abs(path))
		}
	}
	return env
}

func (s *Service) connection() connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

func (s *Service) setConnection(c connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = c
}

// Use connects to the fleet that a request names, or else to the last one, unless that link is open. A failure changes nothing.
func (s *Service) Use(ctx context.Context, req model.UseFleetRequest) error {
	s.connectMu.Lock()
	defer s.connectMu.Unlock()
	current := s.connection()
	next := current.next(req)
	if next.TemporalTarget == current.TemporalTarget {
		s.AwaitFirstTry(ctx)
	}
	if _, err := s.config.Hosts.Transport(model.FleetHost); err == nil {
		if next.TemporalTarget == current.TemporalTarget && slices.Equal(next.Env, current.Env) {
			return nil
		}
		if err := s.checkSwitch(ctx, current, next); err != nil {
			return err
		}
	}
	command, explain := s.dialer(next)
	cmd, err := command()
	if err == nil {
		err = s.config.Hosts.ConnectFleet(ctx, cmd, explain)
	}
	if err != nil {
		return err
	}
	if next.Address == "" || next.Namespace == "" { // Temporal's profile has decided
		if fleet, err := call[model.Fleet](ctx, s, http.MethodGet, "/fleet", nil); err == nil {
			next.Address, next.Namespace = fleet.Address, fleet.Namespace
		}
	}
	s.setConnection(next)
	return next.save(s.config.File)
}

// Forget ends the link for good, deletes the copy of the fleet's runs, and returns where that was. Its work goes on.
func (s *Service) Forget(ctx context.Context) (model.TemporalTarget, error) {
	s.connectMu.Lock()
	defer s.connectMu.Unlock()
	was := s.connection().TemporalTarget
	runs, err := s.config.Store.WithWorktrees(ctx)
	if err != nil {
		return was, err
	}
	if i := slices.IndexFunc(runs, model.Run.IsOnFleet); i >= 0 {
		id := model.ShortID(runs[i].ID)
		return was, model.Conflict("task %s of the fleet has a worktree here", id).WithFix(`Land it, or run "covey worktrees remove %s".`, id)
	}
	if err := os.Remove(s.config.File); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return was, err
	}
	s.setConnection(connection{})
	return was, errors.Join(s.config.Hosts.RemoveFleet(ctx), os.RemoveAll(s.config.Notes))
}

// checkSwitch refuses another fleet while this one has work, since a daemon follows only one.
func (s *Service) checkSwitch(ctx context.Context, from, to connection) error {
	if from.TemporalTarget == to.TemporalTarget {
		return nil
	}
	live, err := s.config.Store.Runs(ctx, model.RunQuery{Host: model.FleetHost, Role: []model.Role{model.RoleBatch}, Limit: 1, Brief: true})
	if err != nil || len(live) == 0 {
		return err
	}
	return model.Conflict("covey follows one fleet at a time, and batch %s is still %s at %s, namespace %s", model.ShortID(live[0].ID), live[0].Status, from.Address, from.Namespace).
		WithFix(`Wait for it or cancel it, or stop following it with "covey fleet forget".`)
}

// dialer returns the command of a link, and what words its failures.
func (s *Service) dialer(c connection) (command func() (link.Command, error), explain func(error) *model.Error) {
	command = func() (link.Command, error) {
		path, err := program.Find(s.config.Env)
		args := []string{"stdio", "--temporal=" + c.Address, "--namespace=" + c.Namespace, "--notes=" + s.config.Notes}
		return link.Command{Path: path, Args: args, Dir: "/", Env: slices.Concat(s.config.Env.Without("TEMPORAL_*"), c.Env)}, err
	}
	return command, explainLoss
}

func explainLoss(err error) *model.Error {
	if other, ok := errors.AsType[*link.ProtocolError](err); ok {
		return model.Conflict("%s %s does not fit this covey", program.Name, text.Safe(other.Version)).WithFix("Install both from the same release.")
	}
	if exit, ok := errors.AsType[*link.ExitError](err); ok {
		if i := strings.LastIndex("\n"+exit.Stderr, "\ncovey: "); i >= 0 { // its cause and its fix, a line each
			cause, fix, _ := strings.Cut(strings.TrimPrefix(exit.Stderr[i:], "covey: "), "\n")
			problem := &model.Error{Code: model.CodeInternal, Message: text.Line(cause, maxReasonLength), Fix: text.Line(fix, maxReasonLength)}
			if exit.Code == 2 {
				problem.Code = model.CodeInvalid
			}
			if strings.Contains(fix, "TEMPORAL_API_KEY") {
				problem.Fix += ` Then "covey fleet status" hands them to the daemon.`
			}
			return problem
		}
	}
	if problem, ok := errors.AsType[*model.Error](err); ok {
		return problem
	}
	return model.AsError(fmt.Errorf("lost the fleet: %w", err)).WithFix("Check that Temporal runs, and the network to it.")
}

func load(path string) (c connection, _ error) {
	data, err := safefile.Read(path, maxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return c, err
	}
	err = json.Unmarshal(data, &c)
	c.Env = c.Env.Only(savedVariables...)
	return c, err
}

func (c connection) save(path string) error {
	c.Env = c.Env.Only(savedVariables...)
	data, err := json.MarshalIndent(c, "", "  ")
	if err == nil {
		err = safefile.Replace(path, append(data, '\n'), nil)
	}
	if err != nil {
		return fmt.Errorf("save where the fleet is: %w", err)
	}
	return nil
}
