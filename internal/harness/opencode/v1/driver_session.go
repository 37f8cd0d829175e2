package v1

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/permission"
	"covey/internal/model"
)

type object = map[string]any

var dialect = permission.Dialect{
	Aliases:  map[string]string{"shell": "bash", "subagent": "task"},
	Asking:   permission.Always(model.PolicyAsk, "edit", "bash"),
	Withheld: []string{"task", "plan_enter", "plan_exit"}, // the last two would change the agent
	Web:      []string{"webfetch", "websearch", "codesearch"},
}

// session is a conversation in OpenCode, and how to prompt it.
type session struct {
	client common.Client
	id     string
	// OpenCode forgets these three after each prompt.
	agent, instructions string
	model               *modelRef
	// isNew says that this run has made the session.
	isNew bool
}

type sessionInfo struct {
	ID         string           `json:"id"`
	Directory  string           `json:"directory"`
	Permission permission.Rules `json:"permission"`
	Metadata   object           `json:"metadata"`
}

// openSession creates a worker's session, or prepares the one that it resumes.
func openSession(ctx context.Context, c common.Client, agent profile, spec harness.Spec) (*session, error) {
	s := &session{client: c, id: spec.Resume, agent: agent.Name, instructions: spec.Instructions}
	if provider, name, ok := strings.Cut(spec.Model, "/"); ok {
		s.model = &modelRef{ProviderID: provider, ModelID: name}
	}
	rules := dialect.WorkerRules(agent.Permission, spec)
	metadata := object{runKey: spec.RunID}
	// Without a title, OpenCode asks a model for one.
	body := object{"title": cmp.Or(spec.Title, harness.Label(spec.Prompt)), "metadata": metadata}
	isChild := spec.Kind == model.KindSubagent
	if isChild {
		var parent sessionInfo
		err := c.Call(ctx, http.MethodGet, "/session/"+url.PathEscape(spec.Parent.SessionID), nil, &parent)
		if common.IsNotFound(err) {
			return nil, common.DeletedFault()
		}
		if err != nil {
			return nil, err
		}
		agents, err := otherAgentsRules(ctx, c, parent.ID, agent.Name)
		if err != nil {
			return nil, err
		}
		rules = rules.Under(slices.Concat(agents, parent.Permission))
		body["parentID"] = parent.ID
		metadata[inheritsKey] = spec.Parent.Full
	}
	if spec.Resume != "" {
		return s, s.resume(ctx, spec.RunID, rules)
	}
	body["permission"] = rules
	var created sessionInfo
	if err := c.Call(ctx, http.MethodPost, "/session", body, &created); err != nil {
		return nil, err
	}
	s.id, s.isNew = created.ID, true
	if isChild {
		if err := s.send(ctx, prompt{text: common.Briefing(spec), synthetic: true, noReply: true}); err != nil {
			s.discard(ctx)
			return nil, err
		}
	}
	return s, nil
}

// discard deletes a new session whose worker could not start.
func (s *session) discard(ctx context.Context) {
	if s.isNew {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
		defer cancel()
		_ = s.client.Call(ctx, http.MethodDelete, s.path(""), nil, nil) // the first failure says more
	}
}

func (s *session) resume(ctx context.Context, runID string, rules permission.Rules) error {
	info := sessionInfo{Metadata: object{}}
	err := s.client.Call(ctx, http.MethodGet, s.path(""), nil, &info)
	if common.IsNotFound(err) {
		return common.LostFault(s.id)
	}
	if err != nil {
		return err
	}
	s.client = s.client.In(info.Directory)
	info.Metadata[runKey] = runID
	change := object{"metadata": info.Metadata}
	// Rules are appended. The first of a worker's matches every call, so they replace the old ones.
	if !slices.Equal(info.Permission[max(len(info.Permission)-len(rules), 0):], rules) {
		change["permission"] = rules
	}
	return s.client.Call(ctx, http.MethodPatch, s.path(""), change, nil)
}

func (s *session) path(rest string) string { return "/session/" + url.PathEscape(s.id) + rest }

// prompt is text for the model.
type prompt struct {
	text string
	// synthetic marks covey's own words, which the trace leaves out.
	synthetic bool
	// noReply only stores the text.
	noReply bool
}

// send adds a prompt to the conversation, and returns when the session has
// gone idle. Ending ctx does not stop the session.
func (s *session) send(ctx context.Context, p prompt) error {
	body := object{"agent": s.agent, "parts": []object{{"type": "text", "text": p.text, "synthetic": p.synthetic}}}
	if p.noReply {
		body["noReply"] = true
	}
	if s.model != nil {
		body["model"] = s.model
	}
	if s.instructions != "" {
		body["system"] = s.instructions
	}
	return s.client.Call(ctx, http.MethodPost, s.path("/message"), body, nil)
}

func (s *session) abort(ctx context.Context) error {
	return s.client.Call(ctx, http.MethodPost, s.path("/abort"), nil, nil)
}

func (s *session) deleteMessage(ctx context.Context, id string) error {
	return s.client.Call(ctx, http.MethodDelete, s.path("/message/"+url.PathEscape(id)), nil, nil)
}

// lastMessage returns the newest message, which has no ID if there is none.
func (s *session) lastMessage(ctx context.Context) (message, error) {
	var newest []struct{ Info message }
	if err := s.client.Call(ctx, http.MethodGet, s.path("/message?limit=1"), nil, &newest); err != nil || len(newest) == 0 {
		return message{}, err
	}
	return newest[len(newest)-1].Info, nil
}

// reply answers a permission request or a question, unless it no longer waits.
func (s *session) reply(ctx context.Context, route, id string, answer object) error {
	if err := s.client.Call(ctx, http.MethodPost, route+"/"+url.PathEscape(id)+"/reply", answer, nil); !common.IsNotFound(err) {
		return err
	}
	return nil
}
