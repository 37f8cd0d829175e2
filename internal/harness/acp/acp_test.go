package acp_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"covey/e2e/rig/rigtest"
	"covey/internal/harness"
	"covey/internal/harness/acp"
	"covey/internal/harness/harnesstest"
	"covey/internal/model"
)

func TestMain(m *testing.M) { harnesstest.Main(m) }

// verbs are what a stand-in's script is written in. All that it reads is kept in the file "heard".
const verbs = `
hear() { read -r line || exit 0; printf '%s\n' "$line" >> heard; }
request() { hear; id=${line#*\"id\":}; id=${id%%,*}; }
reply() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
refuse() { printf '{"jsonrpc":"2.0","id":%s,"error":%s}\n' "$id" "$1"; }
update() { printf '{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s1","update":%s}}\n' "$1"; }
say() { update '{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"'"$1"'"}}'; }
option() { printf '{"optionId":"%s","kind":"%s","name":"x"}' "$1" "$1"; }
ask() {
	printf '{"jsonrpc":"2.0","id":"p","method":"session/request_permission","params":{"sessionId":"s1","toolCall":%s,"options":[%s,%s,%s]}}\n' \
		"$1" "$(option allow_always)" "$(option "${2:-allow_once}")" "$(option reject_once)"
}
hello() { request; reply '{"protocolVersion":1,"agentCapabilities":{"loadSession":'"${1:-true}"'}}'; }
begin() { hello "$1"; request; reply '{"sessionId":"s1"}'; request; }
end() { reply '{"stopReason":"end_turn"'"$1"'}'; }
hang() { exec sleep 600; }
`

// standIn is an agent that follows a shell script, in a folder of its own.
type standIn struct {
	*harnesstest.Bench
	spec harness.Spec
}

func newStandIn(t *testing.T, script string) *standIn {
	b := &harnesstest.Bench{Machine: rigtest.New(t), Harness: "sh", Driver: acp.New("acme", []string{"sh", "-c", verbs + script + "\nhear"})}
	return &standIn{b, b.Spec("do it")}
}

func (s *standIn) wantHeard(t *testing.T, texts ...string) {
	t.Helper()
	heard, err := os.ReadFile(filepath.Join(s.Project, "heard"))
	rest := string(heard)
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			t.Fatalf("the agent did not hear %s in its turn (%v):\n%s", text, err, heard)
		}
	}
}

func TestABrokenAgentFailsWithAReason(t *testing.T) {
	const setup, transient, task = harness.CauseSetup, harness.CauseTransient, harness.CauseTask
	for name, c := range map[string]struct {
		script string
		cause  harness.Cause
		reason string
	}{
		"prints junk and exits":   {`echo Usage: acme; exit 2`, setup, `acme did not start (status 2): it printed text that is not ACP: "Usage: acme"`},
		"prints junk for ever":    {`yes junk`, setup, `acme printed text that is not ACP: "junk"`},
		"prints no line break":    {`begin; cat /dev/zero`, task, "a line of more than 8 MiB"},
		"damages a message":       {`begin; echo '{"jsonrpc":"2.0","id":3,"res'; hang`, transient, "acme printed a damaged message"},
		"speaks another version":  {`request; reply '{"protocolVersion":9}'`, setup, "version 9 of ACP"},
		"names no session":        {`hello; request; reply '{}'`, setup, "a session without an id"},
		"wants a login":           {`hello; request; refuse '{"code":-32000,"message":"Authentication required"}'`, setup, "acme is not logged in"},
		"exits in mid-turn":       {`begin; say Half; echo out of memory >&2; exit 3`, transient, "acme ended with status 3 before it replied: out of memory"},
		"exits while it asks":     {`begin; ask '{"toolCallId":"1"}'; exit 0`, transient, "acme ended with status 0 before it replied"},
		"fails its turn":          {`begin; refuse '{"code":-32603,"message":"Internal error","data":{"message":"no route"}}'`, transient, "Internal error: no route"},
		"stops for its own limit": {`begin; reply '{"stopReason":"max_tokens"}'`, task, "limit of tokens"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStandIn(t, c.script)
			err := s.Driver.Run(s.Context(), s.spec, nil, func(harness.Event) {})
			if fault, ok := errors.AsType[*harness.Fault](err); !ok || fault.Cause != c.cause || !strings.Contains(fault.Reason, c.reason) {
				t.Errorf("got %#v, want a %s fault that holds %q", err, c.cause, c.reason)
			}
		})
	}
}

func TestAnAgentThatNeverAnswersIsGivenUp(t *testing.T) {
	t.Parallel()
	for script, reason := range map[string]string{
		`echo Welcome; hang`: `acme did not answer ACP's initialize within 2s: it printed text that is not ACP: "Welcome"`,
		`hello; hang`:        "acme did not answer ACP's session/new within 2s",
	} {
		s := newStandIn(t, script)
		agent := acp.New("acme", []string{"sh", "-c", verbs + script})
		agent.StartTimeout = 2 * time.Second
		s.Driver = agent
		s.Start(t, s.spec).WantFault(harness.CauseSetup, reason)
	}
}

func TestCancellingAnswersAnAskAndEndsADeafAgent(t *testing.T) {
	t.Parallel()
	s := newStandIn(t, `trap '' TERM; begin; say Half; ask '{"toolCallId":"1","title":"Launch"}'; hear; hear; hang`)
	w := s.Start(t, s.spec)
	ask := w.NextAsk()

	w.Cancel()

	if err := w.Wait(); !errors.Is(err, context.Canceled) || w.Result != "Half" || !slices.Equal(w.Withdrawn, []string{ask.ID}) {
		t.Errorf("Run returned %v with the reply %q, and withdrew %q", err, w.Result, w.Withdrawn)
	}
	s.wantHeard(t, `"session/cancel"`)
	s.wantHeard(t, `"outcome":"cancelled"`)
}

func TestAsks(t *testing.T) {
	s := newStandIn(t, `echo a banner; begin
		update '{"sessionUpdate":"tool_call","toolCallId":"1","title":"Tidy","kind":"execute","rawInput":{"command":"make clean","cwd":"sub"}}'
		ask '{"toolCallId":"1"}'; hear
		update '{"sessionUpdate":"tool_call_update","toolCallId":"1","status":"completed","content":[{"type":"content","content":{"type":"text","text":"Clean."}}]}'
		ask '{"toolCallId":"2","name":"covey_team_send","title":"ls","kind":"execute"}' allow_always; hear
		ask '{"toolCallId":"3","name":"mcp__covey__team_send"}'; hear
		ask '{"toolCallId":"3b","title":"covey_team_send"}'; hear
		ask '{"toolCallId":"4","kind":"fetch"}'; hear
		ask '{"toolCallId":"5","kind":"edit","content":[{"type":"diff","path":"a.txt","newText":"new\n"}]}'; hear
		end; request; say Understood.; end`)
	s.spec.CoveyTools, s.spec.Covey, s.spec.Tools.NoWeb = []string{"team_send"}, "/bin/covey", true
	w := s.Start(t, s.spec)

	ask := w.NextAsk()
	harnesstest.WantInput(t, ask, model.ToolInput{Kind: model.ToolShell, Command: "make clean", Dir: filepath.Join(s.Project, "sub")})
	w.Answer(ask, model.Answer{Allow: true})
	ask = w.NextAsk() // a title is no command, and a command is no tool of covey's
	harnesstest.WantInput(t, ask, model.ToolInput{Kind: model.ToolShell})
	w.Answer(ask, model.Answer{Allow: true})
	ask = w.NextAsk() // nor does a title pass for one
	harnesstest.WantInput(t, ask, model.ToolInput{Kind: model.ToolOther})
	w.Answer(ask, model.Answer{})
	ask = w.NextAsk()
	harnesstest.WantInput(t, ask, model.ToolInput{Kind: model.ToolEdit, Dir: s.Project, Paths: []string{filepath.Join(s.Project, "a.txt")}})
	w.Send(harness.Command{Reply: &harness.Reply{AskID: ask.ID, Answer: model.Answer{Message: "Use b.txt"}, IsPersonal: true}})
	w.WantReply("Understood.")

	s.wantHeard(t, `"command":"/bin/covey"`, `"optionId":"allow_once"`, `"outcome":"cancelled"`, `"optionId":"allow_once"`,
		`"optionId":"reject_once"`, `"optionId":"reject_once"`, `"optionId":"reject_once"`, "I refused `a.txt`: Use b.txt")
	if step := w.StepsOf(model.StepTool)[0]; step.Label != "execute make clean" || step.Output != "Clean." || step.Failed {
		t.Errorf("got the step %+v", step)
	}
}

func TestOnlyAWorkerThatStartsOthersIsSentItsWholeEnvironment(t *testing.T) {
	for tool, want := range map[string]bool{"team_send": false, "task_start": true, "team_start": true} {
		s := newStandIn(t, `begin; say Done.; end`)
		s.spec.CoveyTools, s.spec.Covey, s.spec.Env = []string{tool}, "/bin/covey", s.spec.Env.With("ACME_KEY", "hush")
		s.Start(t, s.spec).WantReply("Done.")

		s.wantHeard(t, `"HOME"`)
		if heard, _ := os.ReadFile(filepath.Join(s.Project, "heard")); strings.Contains(string(heard), "hush") != want {
			t.Errorf("with %s, the agent heard %s", tool, heard)
		}
	}
}

func TestUsageIsALowerBoundWhetherItIsPerTurnOrNot(t *testing.T) {
	s := newStandIn(t, `begin; ask '{"toolCallId":"1"}'; hear
		end ',"usage":{"inputTokens":3000,"outputTokens":36,"totalTokens":3036,"thoughtTokens":6,"cachedReadTokens":1200}'
		request; say Again.
		update '{"sessionUpdate":"usage_update","used":5,"size":9,"cost":{"amount":0.25,"currency":"USD"}}'
		end ',"usage":{"inputTokens":2000,"outputTokens":60,"totalTokens":4472,"thoughtTokens":12,"cachedReadTokens":2400}'`)
	s.spec.Instructions = "Be brief."
	w := s.Start(t, s.spec)
	ask := w.NextAsk()
	w.Send(harness.Command{Message: "/init"})
	w.Answer(ask, model.Answer{Message: "A policy's words"})
	w.WantReply("Again.")

	want := model.Tokens{Input: 2000, Output: 72, CacheRead: 2400}
	if len(w.Calls) != 1 || w.Calls[0].Tokens != want || !w.Calls[0].Partial || w.Calls[0].ReportedCost != model.Dollar/4 {
		t.Errorf("got %+v, want one partial call with %+v", w.Calls, want)
	}
	s.wantHeard(t, "Be brief.", "do it", "not a command", `\n\n/init"`)
}

func TestAFollowUpLoadsALongSession(t *testing.T) {
	s := newStandIn(t, `hello; request; for i in $(seq 3000); do say Old.; done; reply '{}'; request; say New.; end`)
	s.spec.Resume = "s1"
	s.Start(t, s.spec).WantReply("New.")
	s.wantHeard(t, `"session/load"`)
}

func TestAnAgentThatCannotReopenASession(t *testing.T) {
	s := newStandIn(t, `begin false; ask '{"toolCallId":"1"}'; hear
		update '{"sessionUpdate":"tool_call_update","toolCallId":"1","status":"completed"}'; end; request; say Finished.; end`)
	w := s.Start(t, s.spec)
	ask := w.NextAsk()
	w.Send(harness.Command{Message: "one more"})
	w.Send(harness.Command{Suspend: true})
	w.Answer(ask, model.Answer{Allow: true})
	w.WantReply("Finished.")

	s.spec.Resume = "s1"
	s.Start(t, s.spec).WantFault(harness.CauseTask, "Start a new run")
}

func TestSuspendingCancelsOnceTheToolsHaveEnded(t *testing.T) {
	s := newStandIn(t, `begin; ask '{"toolCallId":"1"}'; hear
		update '{"sessionUpdate":"tool_call_update","toolCallId":"1","status":"completed"}'; hear; reply '{"stopReason":"cancelled"}'`)
	w := s.Start(t, s.spec)
	ask := w.NextAsk()
	w.Send(harness.Command{Message: "a late word"})
	w.Send(harness.Command{Suspend: true})
	w.Answer(ask, model.Answer{Allow: true})

	err := w.Wait()

	if suspension, ok := errors.AsType[*harness.Suspension](err); !ok || !slices.Equal(suspension.Unread, []string{"a late word"}) {
		t.Errorf("got %#v, want a suspension", err)
	}
	s.wantHeard(t, `"allow_once"`, `"session/cancel"`)
}

func TestChoosingAModel(t *testing.T) {
	const (
		script  = `hello; request; reply '{"sessionId":"s1"%s}'; request; reply '{}'; request; say Chosen.; end`
		options = `,"configOptions":[{"id":"m","category":"model","currentValue":"big","options":[{"value":"big"},{"group":"g","options":[{"value":"small"}]}]}]`
		models  = `,"models":{"currentModelId":"big","availableModels":[{"modelId":"big"},{"modelId":"small"}]}`
	)
	start := func(offer, name string) (*standIn, *harnesstest.Worker) {
		s := newStandIn(t, fmt.Sprintf(script, offer))
		s.spec.Model = name
		return s, s.Start(t, s.spec)
	}
	for offer, method := range map[string]string{options: "session/set_config_option", models: "session/set_model"} {
		s, w := start(offer, "small")
		w.WantReply("Chosen.")
		s.wantHeard(t, method, `"small"`)
		_, w = start(offer, "huge")
		w.WantFault(harness.CauseSetup, `does not offer the model "huge". Choose one of: big, small`)
	}
	_, w := start("", "small")
	w.WantFault(harness.CauseSetup, "offers no choice of model")
}
