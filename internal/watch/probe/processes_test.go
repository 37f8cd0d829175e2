package probe

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"covey/internal/harness"
	"covey/internal/harness/claude"
	"covey/internal/harness/codex"
	"covey/internal/harness/opencode"
	"covey/internal/model"
	"covey/internal/sys/proc"
)

func TestSubagentsByProcessTree(t *testing.T) {
	for _, c := range []struct {
		// chain has each process's child after it.
		chain []string
		want  []model.Subagent
	}{
		{[]string{"opencode"}, nil},
		{[]string{"opencode -s ses_own"}, nil},
		{[]string{"node /usr/bin/opencode -s ses_own", "/lib/opencode -s ses_own"}, nil},
		{[]string{"node /usr/bin/codex exec go", "/lib/codex exec go"}, nil},
		{[]string{"opencode", "bash -c x", "opencode -s ses_kid"}, []model.Subagent{{PID: 4, SessionID: "ses_kid"}}},
		{[]string{"opencode -s ses_own", "opencode -s ses_kid"}, []model.Subagent{{PID: 3, SessionID: "ses_kid"}}},
		{[]string{"claude", "node /usr/bin/codex exec go", "/lib/codex exec go"}, []model.Subagent{{PID: 3}}},
		{[]string{"claude -p one", "claude -p two", "opencode run three"}, []model.Subagent{{PID: 3}, {PID: 4}}},
		{[]string{"claude", "claude mcp serve"}, nil},
		{[]string{"codex", "codex app-server --listen unix://", "claude -p x"}, nil},
		{[]string{"claude", "/bin/covey daemon run", "worker-keeper", "claude -p x"}, nil},
	} {
		chain, table := append([]string{"bash"}, c.chain...), proc.Table{}
		for i := range chain {
			table[i] = []proc.Info{{PID: i + 1, Parent: i}}
		}
		s := Scanner{Harnesses: []harness.Harness{claude.New(), opencode.New(""), codex.New()}}
		processes, _ := s.findProcesses(table, func(pid int) []string { return strings.Fields(chain[pid-1]) })
		if diff := cmp.Diff(c.want, processes[0].Subagents); diff != "" || processes[0].Info.PID != 2 {
			t.Errorf("%q: %s", c.chain, diff)
		}
	}
}
