package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/store"
)

func (s *Server) agentRoutes(api huma.API) {
	const edit = "change settings"
	route(api, http.MethodGet, "/agents", "listAgents", "List the agents; if a project is named, their stats cover only that", s.listAgents)
	route(api, http.MethodPost, "/agents", "createAgent", "Define an agent in the user's settings", refuseWorkers(edit, s.createAgent))
	route(api, http.MethodPut, "/agents/{name}", "editAgent", "Change an agent", refuseWorkers(edit, s.editAgent))
	route(api, http.MethodDelete, "/agents/{name}", "deleteAgent", "Remove an agent's definition or override", refuseWorkers(edit, s.deleteAgent))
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
		catalog.Agents = append(catalog.Agents, model.CatalogAgent{
			Agent: agent, Definition: settings.Definition(agent.Name), Stats: stats[store.AgentKey{Origin: model.OriginWorker, Agent: agent.Name}],
		})
	}
	for _, h := range s.Harnesses {
		catalog.Harnesses = append(catalog.Harnesses, model.HarnessKinds{Name: h.Info().Name, Kinds: append([]model.Kind{}, h.Info().Kinds...)})
	}
	return catalog, err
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
	i := slices.IndexFunc(catalog.Agents, func(a model.CatalogAgent) bool { return a.Name == name })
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
	if err := s.edit(ctx, in.InProject, func(e config.Editor) (config.Saved, error) { return e.Create(in.Body) }); err != nil {
		return model.CatalogAgent{}, err
	}
	return s.getAgent(ctx, in.InProject, in.Body.Name)
}

type editAgentInput struct {
	AgentRef
	Body model.AgentEdit
}

func (s *Server) editAgent(ctx context.Context, in *editAgentInput) (model.CatalogAgent, error) {
	if err := s.edit(ctx, in.InProject, func(e config.Editor) (config.Saved, error) { return e.Change(in.Name, in.Body) }); err != nil {
		return model.CatalogAgent{}, err
	}
	return s.getAgent(ctx, in.InProject, cmp.Or(in.Body.Name, in.Name))
}

type deleteAgentInput struct {
	AgentRef
	Version string `query:"version" doc:"If given, the agent's version as it was read."`
}

func (s *Server) deleteAgent(ctx context.Context, in *deleteAgentInput) (none, error) {
	return none{}, s.edit(ctx, in.InProject, func(e config.Editor) (config.Saved, error) { return e.Delete(in.Name, in.Version) })
}

// edit makes an edit, and then audits it and keeps the file's trust.
func (s *Server) edit(ctx context.Context, in InProject, change func(config.Editor) (config.Saved, error)) error {
	dir, err := in.dir(ctx)
	if err != nil {
		return err
	}
	s.editMu.Lock()
	defer s.editMu.Unlock()
	trusted, err := s.Store.TrustedFiles(ctx)
	if err != nil {
		return err
	}
	saved, err := change(config.Editor{Loader: config.Loader{Harnesses: s.Harnesses, Trusted: trusted}, Env: callerOf(ctx).env, Dir: dir})
	if err != nil || saved.Path == "" {
		return err
	}
	return s.Store.Write(context.WithoutCancel(ctx), func(tx *store.Tx) { // the file is written, whether or not the caller waits
		if saved.Trusted {
			tx.Trust(saved.Path, saved.Hash)
		}
		tx.Audit(model.AuditEntry{Time: time.Now(), Action: model.ActionSettings, Detail: saved.Summary + " in " + saved.Path})
	})
}
