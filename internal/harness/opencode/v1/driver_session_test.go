package v1

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/model"
)

func TestOnlyASubagentHasAParentAndABriefing(t *testing.T) {
	const plain = "POST /session <nil> <nil>"
	child := []string{
		"GET /session/ses_parent <nil> <nil>", "GET /session/ses_parent/message <nil> <nil>",
		"POST /session ses_parent <nil>", "POST /session/ses_new/message <nil> true",
	}
	for _, test := range []struct {
		kind  model.Kind
		fails bool
		want  []string
	}{
		{kind: model.KindAgent, want: []string{plain}},
		{kind: model.KindServer, want: []string{plain}},
		{kind: model.KindSubagent, want: child},
		{kind: model.KindSubagent, fails: true, want: append(slices.Clone(child), "DELETE /session/ses_new <nil> <nil>")},
	} {
		var got []string
		fake := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var body object
			_ = json.NewDecoder(r.Body).Decode(&body) // some have none
			got = append(got, fmt.Sprint(r.Method, " ", r.URL.Path, " ", body["parentID"], " ", body["noReply"]))
			switch {
			case r.Method == http.MethodGet && path.Base(r.URL.Path) == "message":
				fmt.Fprint(w, `[]`)
			case r.Method == http.MethodGet:
				fmt.Fprint(w, `{"id": "ses_parent"}`)
			case test.fails && body["noReply"] != nil:
				w.WriteHeader(http.StatusInternalServerError)
			default:
				fmt.Fprint(w, `{"id": "ses_new"}`)
			}
		}))
		spec := harness.Spec{Kind: test.kind, Parent: &harness.Parent{Harness: common.Name, SessionID: "ses_parent"}}
		_, err := openSession(t.Context(), common.Client{HTTP: fake.Client(), Origin: fake.URL}, profile{}, spec)
		fake.Close()
		if (err != nil) != test.fails || !slices.Equal(got, test.want) {
			t.Errorf("%s sent %q (%v), want %q", test.kind, got, err, test.want)
		}
	}
}

func TestCheckRefusesASubagentWithoutAParentInReach(t *testing.T) {
	h := New(t.TempDir())
	h.bridge.Created = time.Time{}
	for want, parent := range map[string]*harness.Parent{
		"a parent session":     nil,
		"a claude session":     {Harness: "claude", SessionID: "1234"},
		"covey setup opencode": {Harness: common.Name, SessionID: "ses_unknown"},
	} {
		err := h.Check(t.Context(), harness.Spec{Kind: model.KindSubagent, Parent: parent, Env: model.Env{"HOME=" + t.TempDir()}})
		if e, ok := errors.AsType[*model.Error](err); !ok || e.Code != model.CodeInvalid || !strings.Contains(e.Sentences(), want) {
			t.Errorf("%+v gave %v, want an invalid call that names %q", parent, err, want)
		}
	}
}
