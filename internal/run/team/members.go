package team

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"covey/internal/config"
	"covey/internal/model"
)

// memberSpec is a member as it is asked for: [NAME=]AGENT[@HARNESS].
type memberSpec struct{ name, agent, harness string }

// parseMember asks the settings, since an agent's own name may hold = and @.
func parseMember(written string, settings *config.Settings) memberSpec {
	unnamed := func(text string) memberSpec {
		text = strings.TrimSpace(text)
		if at := strings.LastIndex(text, "@"); at >= 0 && !settings.HasAgent(text) {
			return memberSpec{"", strings.TrimSpace(text[:at]), text[at+1:]}
		}
		return memberSpec{agent: text}
	}
	member := unnamed(written)
	if name, rest, isNamed := strings.Cut(written, "="); isNamed && !settings.HasAgent(member.agent) {
		member = unnamed(rest)
		member.name = strings.TrimSpace(name)
	}
	return member
}

func memberField(index int) string { return fmt.Sprintf("members[%d]", index) }

// blameMember moves an error about a worker's agent or harness to the field of a team's request that chooses them.
func blameMember(field string, err error) error {
	if slices.Contains([]string{"agent", "harness", "kind", "model"}, model.AsError(err).Field) {
		return model.ErrorAt(field, err)
	}
	return err
}

// parseMembers checks a request, and returns its members, each with a name of its own.
func parseMembers(req model.TeamRequest, settings *config.Settings, limit int) (members []memberSpec, err error) {
	switch {
	case strings.TrimSpace(req.Goal) == "":
		return nil, model.Invalid("the team has no goal").WithFix("Say what it is to achieve.").At("goal")
	case len(req.Members) == 0:
		return nil, model.Invalid("the team has no member").WithFix("Name an agent for each, such as coder or alice=coder.").At("members")
	case len(req.Members) > limit:
		return nil, model.Refused("the team has %d members, and max_workers is %d", len(req.Members), limit).
			WithFix("Name fewer, or have that limit raised.").At("limits.max_workers")
	}
	taken := []string{leadName, model.SenderPerson, model.SenderCovey}
	for i, written := range req.Members {
		member := parseMember(written, settings)
		switch {
		case member.agent == "":
			return nil, model.Invalid("%q is not a member", written).WithFix("Write AGENT or NAME=AGENT.").At(memberField(i))
		case slices.Contains(taken, member.name) || strings.ContainsFunc(member.name, isIllegalInName):
			return nil, model.Invalid("a member cannot be named %q", member.name).
				WithFix("Choose a name of letters, digits and dashes that nobody else has.").At(memberField(i))
		}
		for n := 1; member.name == "" || slices.Contains(taken, member.name); n++ {
			member.name = strings.TrimSuffix(fmt.Sprintf("%s-%d", member.agent, n), "-1")
		}
		members, taken = append(members, member), append(taken, member.name)
	}
	return members, model.ErrorAt("goal", checkSize("goal", req.Goal))
}

func isIllegalInName(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./", r)
}
