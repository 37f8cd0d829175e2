package codex_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"covey/internal/harness"
	"covey/internal/harness/codex"
	"covey/internal/harness/harnesstest"
	"covey/internal/model"
)

// opensThread answers all up to the start of the turn.
const opensThread = `read l; echo '{"id":1,"result":{}}'; read l
read l; echo '{"id":2,"result":{}}'
read l; echo '{"id":3,"result":{}}'
read l; echo '{"id":4,"result":{"thread":{"id":"t","path":"rollout-to-come.jsonl"}}}'
read l
`

// runAgainst runs a worker whose server is a shell script, and cancels it on an event.
func runAgainst(t *testing.T, script string, cancelsOn func(harness.Event) bool) (trace harnesstest.Trace, err error) {
	t.Helper()
	dir := t.TempDir()
	// The shell takes the server's one argument for the name of its script.
	if err := os.WriteFile(filepath.Join(dir, "app-server"), []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	spec := harness.Spec{Prompt: "hello", Program: "/bin/sh", Dir: dir, Env: model.Env{"PATH=/usr/bin:/bin"}}
	err = codex.New().Run(ctx, spec, nil, func(event harness.Event) {
		trace.Add(event)
		if cancelsOn(event) {
			cancel()
		}
	})
	return trace, err
}

func TestServerThatDiesIsAPassingFault(t *testing.T) {
	trace, err := runAgainst(t, opensThread+`echo '{"id":5,"result":{"turn":{"id":"u"}}}'
echo '{"id":0,"method":"item/commandExecution/requestApproval","params":{"turnId":"u","command":"make"}}'
echo out of memory >&2; kill -9 $$`, func(harness.Event) bool { return false })

	fault, ok := errors.AsType[*harness.Fault](err)
	if !ok || fault.Cause != harness.CauseTransient || !strings.Contains(fault.Reason, "status 137 before it replied: out of memory") {
		t.Errorf("Run returned %#v", err)
	}
	if len(trace.Asks) != 1 || len(trace.Withdrawn) != 1 {
		t.Errorf("the ask was not raised and withdrawn: %v", &trace)
	}
}

func TestCancelEndsASilentServer(t *testing.T) {
	_, err := runAgainst(t, opensThread+"sleep 600", func(e harness.Event) bool { return e.Started != nil })

	if !errors.Is(err, context.Canceled) {
		t.Errorf("Run returned %v, want the context's error", err)
	}
}

func TestCancelKeepsAllOfThePartialReply(t *testing.T) {
	trace, err := runAgainst(t, opensThread+`say() { echo '{"method":"item/agentMessage/delta","params":{"threadId":"t","itemId":"i","delta":"'"$1"'"}}'; }
say "Half "; echo '{"method":"thread/status/changed"}'; say "a "
echo '{"id":5,"result":{"turn":{"id":"u"}}}'
read l; say thought`, func(e harness.Event) bool { return e.Result != "" })

	if !errors.Is(err, context.Canceled) || trace.Result != "Half a thought" {
		t.Errorf("Run returned %v with the reply %q", err, trace.Result)
	}
}
