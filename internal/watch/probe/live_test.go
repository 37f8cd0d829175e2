package probe

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"covey/internal/harness"
	"covey/internal/harness/claude"
	"covey/internal/harness/codex"
	"covey/internal/harness/opencode"
	"covey/internal/model"
	"covey/internal/sys/proc"
)

// signs reads a history such as "hook running, screen idle", the oldest first.
func signs(history string) (all []model.Sign) {
	for i, entry := range strings.Split(history, ", ") {
		source, status, _ := strings.Cut(entry, " ")
		all = append(all, model.Sign{Source: model.Source(source), Status: model.Status(status), Time: time.Unix(int64(i), 0)})
	}
	return all
}

func TestJudge(t *testing.T) {
	child := func(status model.Status) []Subagent {
		return []Subagent{{"scout", model.Sign{Source: model.SourceHook, Status: status, Reason: "permission: rm x"}}}
	}
	for name, c := range map[string]struct {
		Evidence
		want string
	}{
		"Esc fires no hook":               {Evidence{Signs: signs("hook running, registry idle")}, "registry idle"},
		"nor does a denial":               {Evidence{Signs: signs("hook blocked, screen idle")}, "screen idle"},
		"nor outside tmux":                {Evidence{Signs: signs("hook blocked, transcript idle")}, "transcript idle"},
		"a late hook":                     {Evidence{Signs: signs("registry idle, hook running")}, "registry idle"},
		"a hook ahead of the registry":    {Evidence{Signs: signs("registry running, hook blocked")}, "hook blocked"},
		"a dialog that no record has":     {Evidence{Signs: signs("daemon idle, screen blocked")}, "screen blocked"},
		"a dialog that has since closed":  {Evidence{Signs: signs("screen blocked, registry running")}, "registry running"},
		"an approval looks like a tool":   {Evidence{Signs: signs("transcript running, screen blocked")}, "screen blocked"},
		"an error":                        {Evidence{Signs: signs("transcript failed, registry idle, screen idle")}, "transcript failed"},
		"an error that it went on from":   {Evidence{Signs: signs("hook failed, transcript running, registry running")}, "registry running"},
		"no evidence":                     {Evidence{Signs: signs("process, screen")}, "process unknown nothing shows what it is doing"},
		"a quiet parent":                  {Evidence{Signs: signs("screen idle"), Subagents: child(model.StatusRunning)}, "hook running subagent active"},
		"a busy record of a quiet parent": {Evidence{Signs: signs("registry running, transcript idle"), Subagents: child(model.StatusRunning)}, "hook running subagent active"},
		"a turn that ends on a subagent": {Evidence{Signs: []model.Sign{
			{Source: model.SourceRegistry, Status: model.StatusRunning}, {Source: model.SourceHook, Status: model.StatusRunning, Reason: model.ReasonSubagent},
		}, Subagents: child(model.StatusRunning)}, "hook running subagent active"},
		"a working parent": {Evidence{Signs: signs("screen running"), Subagents: child(model.StatusRunning)}, "screen running"},
		"a blocked parent": {Evidence{Signs: signs("screen blocked"), Subagents: child(model.StatusRunning)}, "screen blocked"},
		"a blocked child":  {Evidence{Signs: signs("screen running"), Subagents: child(model.StatusBlocked)}, "hook blocked scout: permission: rm x"},
		"an idle child":    {Evidence{Signs: signs("screen idle"), Subagents: child(model.StatusIdle)}, "screen idle"},
	} {
		sign := Judge(c.Evidence)
		if got := strings.TrimSpace(string(sign.Source) + " " + string(sign.Status) + " " + sign.Reason); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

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
		agents := s.findAgents(table, func(pid int) []string { return strings.Fields(chain[pid-1]) })
		if diff := cmp.Diff(c.want, agents[0].Subagents); diff != "" || agents[0].Process.PID != 2 {
			t.Errorf("%q: %s", c.chain, diff)
		}
	}
}
