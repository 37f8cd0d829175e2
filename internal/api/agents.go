package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/text"
)

func (s *Server) agentRoutes(api huma.API) {
	const edit = "change settings"
	route(api, http.MethodGet, "/agents", "listAgents", "List the agents; if a project is named, their stats cover only that", s.listAgents)
	route(api, http.MethodPost, "/agents", "createAgent", "Define an agent in the user's settings", refuseWorkers(edit, s.createAgent))
	route(api, http.MethodPut, "/agents/{name}", "editAgent", "Change an agent", refuseWorkers(edit, s.editAgent))
	route(api, http.MethodDelete, "/agents/{name}", "deleteAgent", "Remove an agent's definition or override", refuseWorkers(edit, s.deleteAgent))
	route(api, http.MethodGet, "/agents/{name}/references", "listAgentReferences", "List where settings name an agent", s.listAgentReferences)
	route(api, http.MethodGet, "/harnesses", "listHarnesses", "List the harnesses, with what works on each", s.listHarnesses)
}

// AgentRef is the part of a request that names an agent.
type AgentRef struct {
	InProject
	Name string `path:"name"`
}

func (s *Server) listAgents(ctx context.Context, in *InProject) (model.Catalog, error) {
	settings, err := s.settingsIn(ctx, *in)
	if err != nil {
		return model.Catalog{}, err
	}
	stats, err := s.Store.AgentStats(ctx, config.ProjectRoot(in.Project))
	catalog := model.Catalog{
		Observed: observedAgents(stats), Limits: settings.Limits, Permissions: settings.Permissions, Warnings: append([]string{}, settings.Warnings...),
	}
	for _, agent := range settings.Agents {
		agent.Tools = config.EffectiveTools(agent, s.Harnesses)
		catalog.Agents = append(catalog.Agents, model.CatalogAgent{
			Agent: agent, Definition: settings.Definition(agent.Name), Stats: stats[store.AgentKey{Origin: model.OriginWorker, Agent: agent.Name}],
		})
	}
	for _, h := range s.NewHarness.Extend(s.Harnesses, settings.Harnesses) {
		catalog.Harnesses = append(catalog.Harnesses, model.HarnessKinds{Name: h.Info().Name, Kinds: append([]model.Kind{}, h.Info().Kinds...)})
	}
	return catalog, err
}

// listHarnesses has the built-in ones even while the settings are broken, so that history can still be filtered.
func (s *Server) listHarnesses(ctx context.Context, _ *none) (all []model.HarnessFeatures, _ error) {
	added, _ := config.Loader{Harnesses: s.Harnesses}.AddedHarnesses(callerOf(ctx).env)
	for _, h := range s.NewHarness.Extend(s.Harnesses, added) {
		all = append(all, harness.Features(h))
	}
	return all, nil
}

// observedAgents returns, for each harness, its sessions and then its subagent types.
func observedAgents(stats map[store.AgentKey]model.AgentStats) []model.ObservedAgent {
	agents := []model.ObservedAgent{}
	for key, sum := range stats {
		if key.Origin != model.OriginWorker {
			agents = append(agents, model.ObservedAgent{Harness: key.Harness, Origin: key.Origin, Agent: key.Agent, Stats: sum})
		}
	}
	slices.SortFunc(agents, func(a, b model.ObservedAgent) int {
		return cmp.Or(cmp.Compare(a.Harness, b.Harness), cmp.Compare(a.Agent, b.Agent))
	})
	return agents
}

func (s *Server) getAgent(ctx context.Context, in InProject, name string) (model.CatalogAgent, error) {
	catalog, err := s.listAgents(ctx, &in)
	if err != nil {
		return model.CatalogAgent{}, err
	}
	i := slices.IndexFunc(catalog.Agents, func(a model.CatalogAgent) bool { return text.Canonical(a.Name) == text.Canonical(name) })
	if i < 0 {
		return model.CatalogAgent{}, model.NotFound("no agent is named %q", name)
	}
	return catalog.Agents[i], nil
}

type createAgentInput struct {
	InProject
	Body model.NewAgent
}

func (s *Server) createAgent(ctx context.Context, in *createAgentInput) (model.CatalogAgent, error) {
	if _, err := s.edit(ctx, in.InProject, func(e config.Editor) (config.Saved, error) { return e.Create(in.Body) }); err != nil {
		return model.CatalogAgent{}, err
	}
	return s.getAgent(ctx, in.InProject, in.Body.Name)
}

type editAgentInput struct {
	AgentRef
	Body model.AgentEdit
}

func (s *Server) editAgent(ctx context.Context, in *editAgentInput) (model.EditedAgent, error) {
	saved, err := s.edit(ctx, in.InProject, func(e config.Editor) (config.Saved, error) { return e.Change(in.Name, in.Body) })
	if err != nil {
		return model.EditedAgent{}, err
	}
	agent, err := s.getAgent(ctx, in.InProject, cmp.Or(in.Body.Name, in.Name))
	return model.EditedAgent{CatalogAgent: agent, Leftovers: saved.Leftovers}, err
}

type deleteAgentInput struct {
	AgentRef
	Version string `query:"version" doc:"If given, the agent's version as it was read."`
}

func (s *Server) deleteAgent(ctx context.Context, in *deleteAgentInput) (model.Leftovers, error) {
	saved, err := s.edit(ctx, in.InProject, func(e config.Editor) (config.Saved, error) { return e.Delete(in.Name, in.Version) })
	return saved.Leftovers, err
}

func (s *Server) listAgentReferences(ctx context.Context, in *AgentRef) ([]model.AgentReference, error) {
	editor, err := s.editor(ctx, in.InProject)
	if err != nil {
		return nil, err
	}
	return editor.References(in.Name)
}

func (s *Server) editor(ctx context.Context, in InProject) (config.Editor, error) {
	dir, err := in.dir(ctx)
	if err != nil {
		return config.Editor{}, err
	}
	trusted, err := s.Store.TrustedFiles(ctx)
	if err != nil {
		return config.Editor{}, err
	}
	projects, err := s.Store.Projects(ctx)
	return config.Editor{Loader: config.Loader{Harnesses: s.Harnesses, Trusted: trusted}, Env: callerOf(ctx).env, Dir: dir, Projects: projects}, err
}

// edit makes an edit, and then audits it and keeps the trust of each file.
func (s *Server) edit(ctx context.Context, in InProject, change func(config.Editor) (config.Saved, error)) (config.Saved, error) {
	s.editMu.Lock()
	defer s.editMu.Unlock()
	editor, err := s.editor(ctx, in)
	if err != nil {
		return config.Saved{}, err
	}
	saved, err := change(editor)
	if err != nil || saved.Path == "" {
		return config.Saved{}, err
	}
	return saved, s.Store.Write(context.WithoutCancel(ctx), func(tx *store.Tx) { // the files are written, whether or not the caller waits
		for _, file := range append([]config.Saved{saved}, saved.Carried...) {
			if file.Trusted {
				tx.Trust(file.Path, file.Hash)
			}
			tx.Audit(model.AuditEntry{Time: time.Now(), Action: model.ActionSettings, Detail: file.Summary + " in " + file.Path})
		}
	})
}
