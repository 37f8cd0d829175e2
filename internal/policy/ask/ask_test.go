package ask

import (
	"slices"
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

	decision, err := ByPerson(raised.Ask, model.Answer{})
	if err != nil || decision.Answer.Message == "" {
		t.Fatalf("a bare refusal is %+v (%v)", decision, err)
	}
	decision.Through = "keys"
	decided := Decide(raised.Ask, decision, time.Now())
	expectRecord(t, decided, "run answered", "run denied by a person, through keys: rm x")
	if _, err := ByPerson(decided.Ask, model.Answer{Allow: true}); err == nil {
		t.Error("it took a second answer")
	}
}

func TestAPolicysDecisionIsOnlyAudited(t *testing.T) {
	question := model.Ask{Kind: model.AskQuestion, Summary: "Which?"}
	expectRecord(t, Raise("run", permission, model.PolicyAllow, time.Now()), "run allowed by policy allow: rm x")
	expectRecord(t, Raise("run", permission, model.PolicyDeny, time.Now()), "run denied by policy deny: rm x")
	expectRecord(t, Raise("run", question, model.PolicyAllow, time.Now()), "run denied by policy allow: Which?")
}
