package delegate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/store"
)

// Caller is the run that calls a tool, and what binds it.
type Caller struct {
	model.RunDetail
	Env      model.Env
	Dir      string
	Settings *config.Settings
	// AgentName is the agent that its harness says it is, if any.
	AgentName string

	recursion model.Recursion
	// setting is the key that holds recursion.
	setting    string
	assignment store.Assignment // a worker's
}

func (s *Service) identify(ctx context.Context, call model.ToolCall, isWorker bool) (*Caller, error) {
	// A worker may call a tool before the store has its session. Should the store refuse, the lookup says so.
	_ = s.pool.Sync(ctx)
	run, err := s.findCaller(ctx, call, isWorker)
	if err != nil {
		return nil, err
	}
	return s.Caller(ctx, run, call.Caller.Agent, call.Env, cmp.Or(call.Dir, run.Cwd))
}

// Caller works out what binds a run that delegates from a directory.
func (s *Service) Caller(ctx context.Context, run model.RunDetail, agentName string, env model.Env, dir string) (*Caller, error) {
	env = env.Without(model.RunVariable)
	settings, err := s.settings(ctx, env, run.Worktree.Origin(dir))
	if err != nil {
		return nil, err
	}
	c := &Caller{RunDetail: run, Env: env, Dir: dir, Settings: settings, AgentName: agentName, recursion: settings.Recursion, setting: "recursion"}
	agent, err := c.Settings.Agent(cmp.Or(agentName, run.Agent))
	// A harness's own agent file cannot set recursion.
	isCoveys := err == nil && !strings.HasSuffix(agent.Source, ".md")
	if run.IsWorker() {
		c.assignment, err = s.store.Assignment(ctx, run.ID)
		if err != nil {
			return nil, err
		}
		agent, isCoveys = c.assignment.Agent, true
	}
	if isCoveys {
		c.recursion, c.setting = agent.Recursion, "agents."+agent.Name+".recursion"
	}
	return c, nil
}

// findCaller finds the run that a call comes from: a worker, a live session, or else one that it makes known.
func (s *Service) findCaller(ctx context.Context, call model.ToolCall, isWorker bool) (model.RunDetail, error) {
	who := call.Caller
	find := func(ref string) (model.RunDetail, bool) {
		id, err := s.store.FindRun(ctx, ref)
		if err != nil {
			return model.RunDetail{}, false
		}
		run, err := s.store.Run(ctx, id)
		return run, err == nil && !run.IsRemote() && run.HasProcess()
	}
	for _, ref := range []string{who.SessionID, call.Env.Get(model.RunVariable)} {
		if run, isLive := find(ref); isLive && run.IsWorker() {
			return run, nil
		}
	}
	if isWorker || call.Env.Get(model.RunVariable) != "" {
		return model.RunDetail{}, model.Refused("a worker may not delegate: delegation is one level deep").WithFix("Do the work yourself.")
	}

	if err := s.sessions.Refresh(ctx); err != nil {
		return model.RunDetail{}, err
	}
	if run, isLive := find(who.SessionID); isLive {
		return run, nil
	}
	// The session that a process started with may have been cleared since.
	live, err := s.store.Runs(ctx, model.RunQuery{Host: model.LocalHost, Harness: who.Harness})
	if err != nil {
		return model.RunDetail{}, err
	}
	live = slices.DeleteFunc(live, func(run model.Run) bool { return run.ParentID != "" || run.PID != who.PID || run.SessionID == "" })
	if len(live) == 1 && who.PID != 0 {
		return s.store.Run(ctx, live[0].ID)
	}

	event := model.HookEvent{SessionID: cmp.Or(who.SessionID, fmt.Sprint("process-", who.PID)), PID: who.PID, Cwd: call.Dir}
	event.Sign.Time = time.Now()
	if _, err := s.sessions.Hook(ctx, cmp.Or(who.Harness, "mcp"), event); err != nil {
		return model.RunDetail{}, err
	}
	if run, isLive := find(event.SessionID); isLive {
		return run, nil
	}
	return model.RunDetail{}, model.Invalid("covey cannot tell which live session is calling").WithFix(`"covey doctor" checks the set-up.`)
}

// refusal says why a worker does not have a tool.
func (c *Caller) refusal(tool string) error {
	form := model.RecursionTasks
	if strings.HasPrefix(tool, "team") {
		form = model.RecursionTeams
	}
	return cmp.Or(c.May(form), error(model.Refused("this worker does not have %s", tool)))
}

// May fails unless the caller may delegate in some form.
func (c *Caller) May(form model.RecursionMode) error {
	const fix = "Do the work yourself, or ask the user to change that setting in covey.json."
	switch {
	case depth(c.RunDetail) > 0:
		return model.Refused("this run is itself delegated work, and delegation is one level deep").WithFix("Do the work yourself.")
	case !c.recursion.Enabled:
		return model.Refused("delegation is off: %s.enabled is false", c.setting).WithFix(fix)
	case !c.recursion.Allows(form):
		return model.Refused("%s are not allowed: %s.mode is %s", form, c.setting, c.recursion.Mode).WithFix(fix)
	}
	return nil
}

// checkHarness refuses a harness on which the caller's workers would be rid of denials that it has in its own harness's terms.
func (c *Caller) checkHarness(name string) error {
	isDenial := func(r model.ToolRule) bool { return r.Action == model.PolicyDeny }
	if name == "" || name == c.Harness || !slices.ContainsFunc(c.assignment.Agent.Tools.Rules, isDenial) {
		return nil
	}
	return model.Refused("your agent is denied tools in the terms of %s, which %s would not obey", c.Harness, name).WithFix("Leave out the harness.")
}

// depth counts the delegations above a run. Batches and workflows are not levels.
func depth(run model.RunDetail) int {
	return len(slices.DeleteFunc(slices.Clone(run.Ancestors), model.Run.IsGroup))
}

// Limits are those of the caller's workers, unless their agent's are lower.
func (c *Caller) Limits() model.Limits {
	return c.recursion.Limits().Or(c.Settings.Limits)
}
