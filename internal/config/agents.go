package config

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"covey/internal/model"
)

// maxAgents bounds the agents of one settings file.
const maxAgents = 1000

// entry is an agent's definition in a settings file.
type entry struct {
	at value
	// overrides says whether the agent is also defined elsewhere.
	overrides bool
}

// agentsSpec merges each definition into the agent that has its name.
func agentsSpec() spec[Settings] {
	definition := agentSpec()
	return mapOf(definition.schema, func(m member, s *Settings) error {
		if !isAgentName(m.name) {
			return m.invalid("%q cannot be an agent's name", m.name).WithFix(agentNameFix)
		}
		m.src.entries[m.name] = entry{m.value, s.defines(m.name)}
		if len(m.src.entries) > maxAgents {
			return m.invalid("the file defines more than %d agents", maxAgents).WithFix("Remove those that are not in use.")
		}
		agent := model.Agent{Name: m.name}
		if i, ok := s.find(m.name); ok {
			agent = s.Agents[i]
		}
		file := m.src
		part := m.src.fork()
		m.src = part
		if err := definition.decode(m.value, &agent); err != nil {
			return err
		}
		for _, ref := range part.references {
			ref.holder = m.name
			file.references = append(file.references, ref)
		}

		applies := true
		if effect := file.layer.effectOfDefining(m.name); effect != "" {
			// The definition is granted or ignored as a whole.
			part = file.fork()
			applies = part.requireTrust(m.position(), m.key, effect)
		}
		file.Grants = append(file.Grants, part.Grants...)
		// Keys merged into the agent of a broken file would make an agent without that file's restrictions.
		if applies && s.agentErrors[m.name] == nil {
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

// harnessSpec sets an agent's harness, and drops what only another one understands.
func harnessSpec() spec[model.Agent] {
	nameSpec := str[string]().orNull()
	return spec[model.Agent]{nameSpec.schema, func(v value, agent *model.Agent) error {
		var name string
		if err := nameSpec.decode(v, &name); err != nil {
			return err
		}
		if known := v.src.layer.harnessNames(); !v.isNull() && !slices.Contains(known, name) {
			return v.invalid("%s names the unknown harness %q", v.key, name).WithFix("%s", suggest(name, known))
		}
		if agent.Harness != "" && agent.Harness != name {
			if len(agent.Tools.Only)+len(agent.Tools.Rules) > 0 {
				v.src.warn("%s: %s does not obey the tool rules in %s. Set the agent's tools here.", v.position(), cmp.Or(name, "another harness"), agent.Source)
			}
			agent.Model = ""
			agent.Kind = ""
			agent.Tools = EffectiveTools(*agent, v.src.layer.harnesses)
			agent.Tools.Only = nil
			agent.Tools.Rules = nil
		}
		agent.Harness = name
		return nil
	}}
}
