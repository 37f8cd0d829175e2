package v2

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/permission"
	"covey/internal/model"
)

// Keys in a session's metadata.
const (
	// runKey names a worker's run id.
	runKey = "covey_run"
	// inheritsKey has the plugin put the parent's conversation before the session's own.
	inheritsKey = "covey_inherits"
)

// session is a worker's conversation in OpenCode.
type session struct {
	client common.Client
	id     string
	// made is the topmost session that this run has made, if any.
	made string
}

// open creates a worker's session, or prepares the one that it resumes. If it fails, the caller must discard it.
func (s *session) open(ctx context.Context, agents profiles, spec harness.Spec) (err error) {
	rules := workerRules(agents[0], spec)
	var parent sessionInfo
	if spec.Kind == model.KindSubagent {
		parent, err = getSession(ctx, s.client, spec.Parent.SessionID)
		if common.IsNotFound(err) {
			return common.DeletedFault()
		}
		if err != nil {
			return err
		}
		rules = rules.Under(agents.rulesOf(parent))
	}
	if spec.Resume != "" {
		err = s.resume(ctx, spec, rulesetOf(rules))
	} else {
		err = s.create(ctx, spec, parent, agents[0].ID, rulesetOf(rules))
	}
	if err != nil {
		return err
	}
	return s.configure(ctx, agents.modelFor(spec), spec.Instructions)
}

// rulesOf returns a parent's own rules, after those of its agent if that is not the default, such as plan.
func (p profiles) rulesOf(parent sessionInfo) permission.Rules {
	var agents ruleset
	if i := slices.IndexFunc(p, func(agent profile) bool { return agent.ID == parent.Agent }); i > 0 {
		agents = p[i].Permissions
	}
	return slices.Concat(agents, parent.Permissions).rules()
}

// create makes the session under its parent. A worker that has none gets one that is never prompted.
func (s *session) create(ctx context.Context, spec harness.Spec, parent sessionInfo, agent string, rules ruleset) (err error) {
	title := cmp.Or(spec.Title, harness.Label(spec.Prompt)) // without one, OpenCode asks a model
	metadata := object{runKey: spec.RunID}
	if spec.Kind == model.KindSubagent {
		metadata[inheritsKey] = spec.Parent.Full
	} else {
		parent, err = s.add(ctx, object{"title": title, "location": location{spec.Dir}})
		if err != nil {
			return err
		}
	}
	child, err := s.add(ctx, object{"parentID": parent.ID, "title": title, "agent": agent, "metadata": metadata, "permissions": rules})
	s.id = child.ID
	if err != nil || spec.Kind != model.KindSubagent {
		return err
	}
	if child.Location.Directory != spec.Dir { // it starts in its parent's
		if err := s.move(ctx, spec.Dir); err != nil {
			return err
		}
	}
	return s.post(ctx, "/synthetic", object{"text": common.Briefing(spec), "resume": false})
}

// move waits for the turn that moves the session, in which the model would answer any message.
func (s *session) move(ctx context.Context, dir string) error {
	if err := s.post(ctx, "/move", location{dir}); err != nil {
		return err
	}
	return s.client.Call(ctx, http.MethodPost, experimentalPath(s.id, "/wait"), nil, nil)
}

func (s *session) add(ctx context.Context, body object) (sessionInfo, error) {
	info, err := fetch[sessionInfo](ctx, s.client, http.MethodPost, "/api/session", body)
	s.made = cmp.Or(s.made, info.ID)
	return info, err
}

func (s *session) resume(ctx context.Context, spec harness.Spec, rules ruleset) error {
	s.id = spec.Resume
	info, err := getSession(ctx, s.client, s.id)
	switch {
	case common.IsNotFound(err):
		return common.LostFault(s.id)
	case err != nil:
		return err
	case info.ParentID == "":
		return common.FaultWithFix(harness.CauseTask, "its session began on OpenCode 1.x, and OpenCode 2 would resume it outside covey's limits",
			"Start a new run, or go on yourself with `opencode --session "+s.id+"`.")
	}
	s.client = s.client.In(info.Location.Directory)
	if info.Metadata == nil {
		info.Metadata = object{}
	}
	info.Metadata[runKey] = spec.RunID
	return s.client.Call(ctx, http.MethodPatch, sessionPath(s.id, ""), object{"metadata": info.Metadata, "permissions": rules}, nil)
}

// configure sets what a prompt cannot say.
func (s *session) configure(ctx context.Context, ref modelRef, instructions string) error {
	if ref != (modelRef{}) {
		if err := s.post(ctx, "/model", object{"model": ref}); err != nil {
			return err
		}
	}
	if instructions == "" {
		return nil
	}
	return s.client.Call(ctx, http.MethodPut, experimentalPath(s.id, "/instructions/entries/covey"), object{"value": instructions}, nil)
}

// discard deletes what was made for a worker that could not start.
func (s *session) discard(ctx context.Context) {
	if s.made == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	_ = s.client.Call(ctx, http.MethodDelete, sessionPath(s.made, ""), nil, nil) // the first failure says more
}

func (s *session) post(ctx context.Context, route string, body any) error {
	return s.client.Call(ctx, http.MethodPost, sessionPath(s.id, route), body, nil)
}

// prompt puts a text in the session's inbox, and returns its id. The model reads it at its next call.
func (s *session) prompt(ctx context.Context, text string) (id string, err error) {
	queued, err := fetch[struct{ ID string }](ctx, s.client, http.MethodPost, sessionPath(s.id, "/prompt"), object{"text": text})
	return queued.ID, err
}

// interrupt ends the session's turn, and reports whether one had begun.
func (s *session) interrupt(ctx context.Context) (bool, error) {
	var answer struct{ Interrupted bool }
	err := s.client.Call(ctx, http.MethodPost, sessionPath(s.id, "/interrupt"), nil, &answer)
	return answer.Interrupted, err
}
