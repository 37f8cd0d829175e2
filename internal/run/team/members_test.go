package team

import (
	"testing"

	"covey/internal/config"
	"covey/internal/model"
)

func TestAMembersAgentMayHaveAnyName(t *testing.T) {
	settings := &config.Settings{Agents: []model.Agent{{Name: "a=b@c"}, {Name: "coder"}}}
	for written, want := range map[string]memberSpec{
		"al = coder@codex": {"al", "coder", "codex"},
		"a=b@c":            {"", "a=b@c", ""},
		"a=b@c@codex":      {"", "a=b@c", "codex"},
		"al=a=b@c":         {"al", "a=b@c", ""},
	} {
		if got := parseMember(written, settings); got != want {
			t.Errorf("%q is %+v, want %+v", written, got, want)
		}
	}
}
