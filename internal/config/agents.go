package config

import (
	"slices"
	"strings"
	"unicode"

	"covey/internal/model"
)

const (
	// maxAgents bounds the agents of one settings file, and maxFallbacks those that may take over from one.
	maxAgents    = 1000
	maxFallbacks = 20
)

// reference is a use of an agent's name.
type reference struct {
	name string
	at   value
}

// agentsSpec merges each definition into the agent that has its name.
func agentsSpec() spec[Settings] {
	definition := agentSpec()
	return mapOf(definition.schema, func(m member, s *Settings) error {
		if !isAgentName(m.name) {
			return m.invalid("%q cannot be an agent's name", m.name).WithFix(agentNameFix)
		}
		m.src.overrides[m.name] = s.defines(m.name)
		if len(m.src.overrides) > maxAgents {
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
		file.references = append(file.references, part.references...)

		applies := true
		if file.layer.isProject() && file.layer.user.defines(m.name) {
			// The definition is granted or ignored as a whole.
			part = file.fork()
			applies = part.requireTrust(m.position(), m.key, redefinesAgent)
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
	nameSpec := str[string]()
	return spec[model.Agent]{nameSpec.schema, func(v value, agent *model.Agent) error {
		var name string
		if err := nameSpec.decode(v, &name); err != nil {
			return err
		}
		if !slices.Contains(v.src.layer.harnesses, name) {
			return v.invalid("%s names the unknown harness %q", v.key, name).WithFix("%s", suggest(name, v.src.layer.harnesses))
		}
		if agent.Harness != "" && agent.Harness != name {
			if len(agent.Tools.Only)+len(agent.Tools.Rules) > 0 {
				v.src.warn("%s: %s does not obey the tool rules in %s. Set the agent's tools here.", v.position(), name, agent.Source)
			}
			agent.Model = ""
			agent.Kind = ""
			agent.Tools.Only = nil
			agent.Tools.Rules = nil
		}
		agent.Harness = name
		return nil
	}}
}

// agentName is the name of an agent, which may be defined further down.
func agentName() spec[string] {
	return str[string]().afterDecode(func(v value, name *string) error {
		v.src.references = append(v.src.references, reference{*name, v})
		return nil
	})
}

// checkReferences runs after each file, so the user's own cannot depend on an
// agent that a project supplies.
func (s *Settings) checkReferences(references []reference) error {
	for _, ref := range references {
		if !s.defines(ref.name) {
			return ref.at.invalid("%s names the unknown agent %q", ref.at.key, ref.name).
				WithFix("%s", suggest(ref.name, s.agentNames()))
		}
		if !strings.HasSuffix(ref.at.key, ".fallback") {
			continue
		}
		chain := s.fallbackChain(ref.name)
		if last := len(chain) - 1; last > 0 && chain[last] == ref.name && ref.at.key == "agents."+chain[last-1]+".fallback" {
			return ref.at.invalid("the fallbacks go in a circle: %s", strings.Join(chain, " → ")).
				WithFix("Remove the fallback of one of these agents.")
		}
		if len(chain) > maxFallbacks {
			return ref.at.invalid("%s starts a chain of more than %d fallbacks", ref.at.key, maxFallbacks).
				WithFix("Remove the fallback of one of its agents.")
		}
	}
	return nil
}

// fallbackChain returns an agent and its fallbacks, up to the first that repeats or that is one too many.
func (s *Settings) fallbackChain(name string) []string {
	chain := []string{name}
	for len(chain) <= maxFallbacks {
		i, ok := s.find(chain[len(chain)-1])
		if !ok || s.Agents[i].Fallback == "" {
			break
		}
		next := s.Agents[i].Fallback
		if slices.Contains(chain, next) {
			return append(chain, next)
		}
		chain = append(chain, next)
	}
	return chain
}
