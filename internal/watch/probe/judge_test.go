package probe

import (
	"strings"
	"testing"
	"time"

	"covey/internal/model"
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
	child := func(status model.Status) []model.Sign {
		return []model.Sign{SubagentSign("scout", model.Sign{Source: model.SourceHook, Status: status, Reason: "permission: rm x"})}
	}
	for name, c := range map[string]struct {
		signs, subagents []model.Sign
		want             string
	}{
		"Esc fires no hook":               {signs("hook running, registry idle"), nil, "registry idle"},
		"nor does a denial":               {signs("hook blocked, screen idle"), nil, "screen idle"},
		"nor outside tmux":                {signs("hook blocked, transcript idle"), nil, "transcript idle"},
		"a late hook":                     {signs("registry idle, hook running"), nil, "registry idle"},
		"a hook ahead of the registry":    {signs("registry running, hook blocked"), nil, "hook blocked"},
		"a dialog that no record has":     {signs("daemon idle, screen blocked"), nil, "screen blocked"},
		"a dialog that has since closed":  {signs("screen blocked, registry running"), nil, "registry running"},
		"an approval looks like a tool":   {signs("transcript running, screen blocked"), nil, "screen blocked"},
		"an error":                        {signs("transcript failed, registry idle, screen idle"), nil, "transcript failed"},
		"an error that it went on from":   {signs("hook failed, transcript running, registry running"), nil, "registry running"},
		"no evidence":                     {signs("process, screen"), nil, "process unknown nothing shows what it is doing"},
		"a quiet parent":                  {signs("screen idle"), child(model.StatusRunning), "hook running subagent active"},
		"a busy record of a quiet parent": {signs("registry running, transcript idle"), child(model.StatusRunning), "hook running subagent active"},
		"a turn that ends on a subagent": {[]model.Sign{
			{Source: model.SourceRegistry, Status: model.StatusRunning}, {Source: model.SourceHook, Status: model.StatusRunning, Reason: model.ReasonSubagent},
		}, child(model.StatusRunning), "hook running subagent active"},
		"a working parent": {signs("screen running"), child(model.StatusRunning), "screen running"},
		"a blocked parent": {signs("screen blocked"), child(model.StatusRunning), "screen blocked"},
		"a blocked child":  {signs("screen running"), child(model.StatusBlocked), "hook blocked scout: permission: rm x"},
		"an idle child":    {signs("screen idle"), child(model.StatusIdle), "screen idle"},
	} {
		sign := Judge(c.signs, c.subagents)
		if got := strings.TrimSpace(string(sign.Source) + " " + string(sign.Status) + " " + sign.Reason); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
