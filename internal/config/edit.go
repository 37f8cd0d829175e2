package config

import (
	"cmp"
	"fmt"
	"strings"

	"covey/internal/model"
)

const agentsKey = "agents"

// Editor changes the agents and the rules that hold in a directory. It writes only a covey.json,
// and only if the result loads. Its errors are of type *model.Error.
type Editor struct {
	Loader Loader
	Env    model.Env
	Dir    string
	// Projects are the folders of the other projects that may name the user's agents.
	Projects []string
}

// Create defines an agent in the user's settings.
func (e Editor) Create(agent model.NewAgent) (Saved, error) {
	s, err := e.Loader.Load(e.Env, e.Dir)
	if err != nil {
		return Saved{}, err
	}
	if err := s.checkNewName(agent.Name); err != nil {
		return Saved{}, err
	}
	d, err := openDraft(s, &s.userFile, agent.Name)
	if err != nil {
		return Saved{}, err
	}
	d.merge(d.entry(), "", agent.Changes)
	return e.save(d, "created agent "+agent.Name)
}

// Change changes an agent. One that is built in or in a harness's own file gets an override.
func (e Editor) Change(name string, edit model.AgentEdit) (Saved, error) {
	if edit.Version == "" {
		return Saved{}, model.Invalid("the edit has no version").WithFix("Give the version that came with the agent.").At("version")
	}
	d, err := e.open(name, edit.Version)
	if err != nil {
		return Saved{}, err
	}
	overrides := d.before.Definition(name).Overrides
	summary := "changed agent " + name
	var referrers []referrer
	if to := cmp.Or(edit.Name, name); to != name {
		if overrides {
			return Saved{}, model.Invalid("%s is not defined in %s alone, so it cannot be renamed", name, d.file.Path).
				WithFix("Create an agent with the new name.").At("name")
		}
		if err := d.before.checkNewName(to); err != nil {
			return Saved{}, err
		}
		referrers = e.projectsNaming(d.before, name)
		d.rename(to)
		summary = fmt.Sprintf("renamed agent %s to %s", name, to)
	}
	d.merge(d.entry(), "", edit.Changes)
	if err := e.clearKeys(d, edit.Clear); err != nil {
		return Saved{}, err
	}
	if overrides && d.entry().IsEmpty() {
		d.agents().Delete(name)
	}
	if len(d.changes) == 0 && d.agent == name {
		return Saved{}, nil
	}
	saved, err := e.save(d, summary)
	if err == nil {
		e.carryRename(referrers, name, d.agent, &saved)
	}
	return saved, err
}

// Delete removes an agent's definition or its override. An empty version is not checked.
func (e Editor) Delete(name, version string) (Saved, error) {
	d, err := e.open(name, version)
	if err != nil {
		return Saved{}, err
	}
	definition := d.before.Definition(name)
	if !definition.Removable {
		if agent, _ := d.before.Agent(name); agent.Source != builtInSource {
			return Saved{}, model.Invalid("%s is defined in a harness's own file, which covey never changes", name).
				WithFix("Remove %s yourself.", agent.Source)
		}
		return Saved{}, model.Invalid("%s is built in, and has no override to remove", name).WithFix("Leave it unused.")
	}
	d.agents().Delete(name)
	if definition.Overrides {
		return e.save(d, "reset agent "+name)
	}
	places := e.placesNaming(d.before, name)
	saved, err := e.save(d, "deleted agent "+name)
	saved.LeftBehind = places
	return saved, err
}

// open starts an edit of an agent that exists.
func (e Editor) open(name, version string) (*draft, error) {
	s, err := e.Loader.Load(e.Env, e.Dir)
	if err != nil {
		return nil, err
	}
	if !s.defines(name) {
		return nil, model.NotFound("no agent is named %q", name).WithFix("%s", suggest(name, s.agentNames()))
	}
	if err := s.agentErrors[name]; err != nil {
		return nil, err
	}
	file := s.fileOf(name)
	if version != "" && version != file.Hash {
		return nil, conflictError(file.Path)
	}
	return openDraft(s, file, name)
}

func (s *Settings) checkNewName(name string) error {
	switch {
	case !isAgentName(name) || strings.TrimSpace(name) != name:
		return model.Invalid("%q cannot be an agent's name", name).WithFix(agentNameFix).At("name")
	case s.defines(name):
		return model.Invalid("there is an agent named %q already", name).WithFix("Choose another name.").At("name")
	}
	return nil
}
