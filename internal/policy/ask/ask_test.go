package ask

import (
	"slices"
	"strings"
	"testing"
	"time"

	"covey/internal/model"
)

// log is what a store was told, in order.
type log []string

func (l *log) PutAsk(a model.Ask)       { *l = append(*l, a.RunID+" "+string(a.State)) }
func (l *log) Audit(e model.AuditEntry) { *l = append(*l, e.RunID+" "+e.Detail) }

func expectRecord(t *testing.T, change Change, want ...string) {
	t.Helper()
	var got log
	if change.Record(&got); !slices.Equal(got, want) {
		t.Errorf("the store was told %q, want %q", got, want)
	}
}

var permission = model.Ask{Kind: model.AskPermission, Summary: "rm x"}

func TestAPersonDecidesOnce(t *testing.T) {
	raised := Raise("run", permission, model.PolicyAsk, time.Now())
	expectRecord(t, raised, "run open")
	expectRecord(t, Withdraw(raised.Ask), "run withdrawn")

	decision, err := ByPerson(raised.Ask, model.Answer{From: model.FromDashboard})
	if err != nil || decision.Answer.Message == "" {
		t.Fatalf("a bare refusal is %+v (%v)", decision, err)
	}
	decision.Through = "keys"
	decided := Decide(raised.Ask, decision, time.Now())
	expectRecord(t, decided, "run answered", `run denied by a person in the dashboard, through keys: rm x (message: "The user declined. `+goOnWithout+`")`)
	expectRecord(t, InDialog(raised.Ask, time.Now()), "run answered", "run answered in the harness's own dialog: rm x")
	if _, err := ByPerson(decided.Ask, model.Answer{Allow: true}); err == nil {
		t.Error("it took a second answer")
	}
}

func TestAPolicysDecisionIsOnlyAudited(t *testing.T) {
	question := model.Ask{Kind: model.AskQuestion, Summary: "Which?"}
	expectRecord(t, Raise("run", permission, model.PolicyAllow, time.Now()), "run allowed by policy allow: rm x")
	expectRecord(t, Raise("run", permission, model.PolicyDeny, time.Now()), `run denied by policy deny: rm x (message: "This run may not do that. `+goOnWithout+`")`)
	expectRecord(t, Raise("run", question, model.PolicyAllow, time.Now()), `run denied by policy allow: Which? (message: "Nobody is here to answer questions. Decide for yourself, and say what you assumed.")`)
	expectRecord(t, Raise("run", question, model.PolicyEdits, time.Now()), "run open")
}

func TestARulingComesBeforeThePolicy(t *testing.T) {
	rules := []model.Rule{{Tool: model.ToolShell, Match: "rm *", Message: "Keep it.", Source: "/covey.json"}}
	for _, c := range []struct {
		ruling model.Ruling
		// want has the outcome under ask, edits, allow and deny.
		want string
	}{
		{model.Ruling{Finding: model.FindingAllow, Rules: rules}, "allowed allowed allowed allowed"},
		{model.Ruling{Finding: model.FindingDeny, Rules: rules}, "denied denied denied denied"},
		{model.Ruling{Finding: model.FindingUnsure, Rules: rules}, "open open denied denied"},
		{model.Ruling{Finding: model.FindingOpen}, "open open allowed denied"},
		{model.Ruling{Finding: model.FindingOpen, OwnEdit: true}, "open allowed allowed denied"},
	} {
		request := permission
		request.Ruling = &c.ruling
		var got []string
		for _, policy := range model.Policies {
			outcome := "open"
			if decision := Raise("run", request, policy, time.Now()).Decision; decision != nil {
				outcome = request.Describe(decision.Answer)
			}
			got = append(got, outcome)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v gives %v, want %s", c.ruling, got, c.want)
		}
	}

	request := permission
	request.Ruling = &model.Ruling{Finding: model.FindingDeny, Rules: rules}
	expectRecord(t, Raise("run", request, model.PolicyAllow, time.Now()), `run denied by rule shell "rm *" of /covey.json: rm x (message: "Keep it.")`)
}

func TestOnlyALikeThatWasOfferedCanBeAllowed(t *testing.T) {
	open := Raise("run", permission, model.PolicyAsk, time.Now()).Ask
	if _, err := ByPerson(open, model.Answer{Allow: true, Like: true}); err == nil {
		t.Error("it took a like that was not offered")
	}
	open.Ruling = &model.Ruling{Like: []model.Rule{{Tool: model.ToolShell, Match: "rm x"}}}
	if _, err := ByPerson(open, model.Answer{Like: true}); err == nil {
		t.Error("it took a like with a refusal")
	}
	decision, _ := ByPerson(open, model.Answer{Allow: true, Like: true, From: model.FromWeb})
	expectRecord(t, Decide(open, decision, time.Now()), "run answered", `run allowed (with shell "rm x" for its tree) by a person in the web UI: rm x`)
}
