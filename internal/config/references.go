package config

import (
	"fmt"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/text"
)

const (
	// maxFallbacks bounds the agents that may take over from one.
	maxFallbacks = 20
	// maxBrokenReferences bounds the warnings about one file's.
	maxBrokenReferences = 20
)

// reference is a use of an agent's name.
type reference struct {
	name string
	at   value
	// holder is the agent in whose entry it stands, if any.
	holder string
}

// agentName is the name of an agent, which may be defined further down.
func agentName() spec[string] {
	return str[string]().afterDecode(func(v value, name *string) error {
		v.src.references = append(v.src.references, reference{name: *name, at: v})
		return nil
	})
}

func sameName(a, b string) bool { return text.Canonical(a) == text.Canonical(b) }

// missingNames returns the names, in canonical form, that no agent has so far.
func (s *Settings) missingNames(references []reference) map[string]bool {
	missing := map[string]bool{}
	for _, ref := range references {
		if !s.defines(ref.name) {
			missing[text.Canonical(ref.name)] = true
		}
	}
	return missing
}

// lacks reports whether the file uses a name that neither it nor an earlier layer defines.
func (f *settingsFile) lacks(name string) bool { return f.missing[text.Canonical(name)] }

// warnOfBrokenReferences leaves the error to whatever follows such a reference, so that all else still works.
func (s *Settings) warnOfBrokenReferences(file *settingsFile) {
	broken := slices.DeleteFunc(slices.Clone(file.references), func(ref reference) bool { return s.defines(ref.name) })
	for _, ref := range broken[:min(len(broken), maxBrokenReferences)] {
		fix := "Define it, or name another."
		if nearest, ok := text.Nearest(ref.name, s.agentNames()); ok {
			fix = fmt.Sprintf("Did you mean %q?", nearest)
		}
		s.warnAbout(ref.holder, ref.unknown().Message+". "+fix)
	}
	if more := len(broken) - maxBrokenReferences; more > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("%s: %d more of the agents that it names are unknown.", file.Path, more))
	}
}

func (r reference) unknown() *model.Error {
	return r.at.invalid("%s names the unknown agent %q", r.at.key, r.name)
}

func (s *Settings) checkFallbacks(references []reference) error {
	for _, ref := range references {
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
