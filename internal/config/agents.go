package config

import (
	"slices"
	"strings"
	"unicode"

	"covey/internal/model"
)

// reference is a use of an agent's name.
type reference struct {
	name string
	at   value
}

// agentsForm lays each definition over the agent that has its name.
func agentsForm() form[Settings] {
	definition := agentForm()
	return named(definition.schema, func(m member, s *Settings) error {
		if !isAgentName(m.name) {
			return m.invalid("%q cannot be an agent's name", m.name).WithFix(agentNameFix)
		}
		m.src.overrides[m.name] = s.defines(m.name)
		agent := model.Agent{Name: m.name}
		if i, ok := s.find(m.name); ok {
			agent = s.Agents[i]
		}
		file, part := m.src, m.src.branch()
		m.src = part
		if err := definition.decode(m.value, &agent); err != nil {
			return err
		}
		file.references = append(file.references, part.references...)

		applies := true
		if file.isProject() && file.user.defines(m.name) {
			// The definition is granted or ignored as a whole.
			part = file.branch()
			applies = part.grant(m.place(), m.key, redefinesAgent)
		}
		file.Grants = append(file.Grants, part.Grants...)
		// Keys laid over a broken file would make an agent without that file's restrictions.
		if applies && s.broken[m.name] == nil {
			agent.Source = file.Path
			s.put(agent)
		}
		s.warnAbout(m.name, part.warnings...)
		return nil
	})
}

const agentNameFix = "Start the name with a letter or a digit, and keep it on one line."

// isAgentName refuses what a command line or a table could not carry.
func isAgentName(name string) bool {
	isAlphanumeric := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	return strings.IndexFunc(name, isAlphanumeric) == 0 &&
		!strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) })
}

// harnessForm sets an agent's harness, and drops what only another one understands.
func harnessForm() form[model.Agent] {
	f := str[string]()
	return form[model.Agent]{f.schema, func(v value, agent *model.Agent) error {
		var name string
		if err := f.decode(v, &name); err != nil {
			return err
		}
		if !slices.Contains(v.src.harnesses, name) {
			return v.invalid("%s names the unknown harness %q", v.key, name).WithFix("%s", choose(name, v.src.harnesses))
		}
		if agent.Harness != "" && agent.Harness != name {
			if len(agent.Tools.Only)+len(agent.Tools.Rules) > 0 {
				v.src.warn("%s: %s does not obey the tool rules in %s. Set the agent's tools here.", v.place(), name, agent.Source)
			}
			agent.Model, agent.Kind, agent.Tools.Only, agent.Tools.Rules = "", "", nil, nil
		}
		agent.Harness = name
		return nil
	}}
}

// agentName is the name of an agent, which may be defined further down.
func agentName() form[string] {
	return str[string]().then(func(v value, name *string) error {
		v.src.references = append(v.src.references, reference{*name, v})
		return nil
	})
}

// checkReferences runs after each file, so the user's own cannot lean on an
// agent that a project supplies.
func (s *Settings) checkReferences(references []reference) error {
	for _, ref := range references {
		if !s.defines(ref.name) {
			return ref.at.invalid("%s names the unknown agent %q", ref.at.key, ref.name).
				WithFix("%s", choose(ref.name, s.agentNames()))
		}
		cycle := s.fallbackCycle(ref.name)
		if cycle != nil && ref.at.key == "agents."+cycle[len(cycle)-2]+".fallback" {
			return ref.at.invalid("the fallbacks go in a circle: %s", strings.Join(cycle, " → ")).
				WithFix("Remove the fallback of one of these agents.")
		}
	}
	return nil
}

// fallbackCycle returns the fallbacks that lead from an agent back to it, if any do.
func (s *Settings) fallbackCycle(name string) []string {
	chain := []string{name}
	for range s.Agents {
		i, ok := s.find(chain[len(chain)-1])
		if !ok {
			break
		}
		if chain = append(chain, s.Agents[i].Fallback); s.Agents[i].Fallback == name {
			return chain
		}
	}
	return nil
}
