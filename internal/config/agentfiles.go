package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/model"
)

// agentFile is one of a harness's own agent files.
type agentFile struct {
	path    string
	harness harness.AgentSource
}

// agentFiles lists the user's files and the project's. In each list, the
// first file to define a name wins.
func (l Loader) agentFiles(env model.Env, folders []string) (user, project []agentFile) {
	if len(folders) == 0 {
		folders = []string{""}
	}
	for i, folder := range folders {
		for _, source := range harness.All[harness.AgentSource](l.Harnesses) {
			ofUser, inProject := source.AgentFiles(env, folder)
			if i == 0 {
				for _, path := range ofUser {
					user = append(user, agentFile{path, source})
				}
			}
			for _, path := range inProject {
				project = append(project, agentFile{path, source})
			}
		}
	}
	return user, project
}

// applyAgentFiles puts each file's agent in place of the one that has its name.
func (s *Settings) applyAgentFiles(l layer, files []agentFile) {
	definedBy := map[string]string{}
	for _, file := range files {
		src, agent, err := file.read(l)
		if agent.Name == "" {
			continue
		}
		if first, shadowed := definedBy[agent.Name]; shadowed {
			src.warn("%s: ignored, because %s defines the agent %q too.", file.path, first, agent.Name)
		} else {
			definedBy[agent.Name] = file.path
			s.define(src, agent, err)
		}
		s.warnAbout(agent.Name, src.warnings...)
		if src.Hash != "" { // a file that could not be read has none
			s.addProjectFile(src)
		}
	}
}

// define adds the agent of a file, as far as it is trusted, or else the file's error.
func (s *Settings) define(src *source, agent model.Agent, readErr error) {
	if src.layer.isProject() {
		s.projectAgentFiles[agent.Name] = true
	}
	if effect := src.layer.effectOfDefining(agent.Name); effect != "" && !src.requireTrust(src.Path, "agent "+agent.Name, effect) {
		return
	}
	if readErr != nil {
		s.remove(agent.Name)
		s.agentErrors[agent.Name] = readErr
		problem := model.AsError(readErr)
		src.warn("%s, so the agent %q cannot be used. %s", problem.Message, agent.Name, problem.Fix)
		return
	}
	if src.layer.isProject() {
		withholdGrants(src, &agent)
	}
	s.put(agent)
}

// read returns what may apply of the file's agent. The agent has no name if
// the file defines none, and just a name if there is an error.
func (f agentFile) read(l layer) (*source, model.Agent, error) {
	stem := strings.TrimSuffix(filepath.Base(f.path), filepath.Ext(f.path))
	src, err := l.open(f.path)
	if err != nil {
		return &source{layer: l, ProjectFile: model.ProjectFile{Path: f.path}}, model.Agent{Name: stem}, err
	}
	if src == nil {
		return nil, model.Agent{}, nil
	}
	agent, ignored, err := f.harness.ParseAgent(f.path, []byte(src.content))
	if err != nil {
		return src, model.Agent{Name: cmp.Or(agent.Name, stem)}, err
	}
	if agent.Name != "" && !isAgentName(agent.Name) {
		return src, model.Agent{Name: stem}, model.Invalid("%s: %q cannot be an agent's name", f.path, agent.Name).
			WithFix(agentNameFix)
	}

	agent.Source = f.path
	agent.Harness = f.harness.Info().Name
	for _, key := range ignored {
		agent.Warnings = append(agent.Warnings, fmt.Sprintf("%s: ignored %s, which covey never applies.", f.path, key))
	}
	return src, agent, nil
}

// withholdGrants takes from a project's agent the permissions that are not
// trusted. Its list of tools and its denials only narrow, so they stay.
func withholdGrants(src *source, agent *model.Agent) {
	if loosensPolicy.needsTrust(src.layer.user, "", agent.Permissions) && !src.requireTrust(src.Path, "permissions", grantsPermission) {
		agent.Permissions = ""
	}
	agent.Tools.Rules = slices.DeleteFunc(agent.Tools.Rules, func(rule model.ToolRule) bool {
		key := fmt.Sprintf("allow %s(%s)", rule.Tool, rule.Pattern)
		return rule.Action == model.PolicyAllow && !src.requireTrust(src.Path, key, grantsPermission)
	})
}
