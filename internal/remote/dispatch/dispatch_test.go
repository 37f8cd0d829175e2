package dispatch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/internal/model"
	"covey/internal/remote/link"
)

func target(address, namespace string) model.TemporalTarget {
	return model.TemporalTarget{Address: address, Namespace: namespace}
}

func TestAKeyStaysWithItsServer(t *testing.T) {
	key := model.Env{"TEMPORAL_API_KEY=secret"}
	current := connection{target("a:1", "team"), key}
	for name, c := range map[string]struct {
		req  model.UseFleetRequest
		want connection
	}{
		"nothing named":     {model.UseFleetRequest{Env: model.Env{"TOKEN=other"}}, current},
		"the same server":   {model.UseFleetRequest{Env: model.Env{"TEMPORAL_ADDRESS=a:1"}}, current},
		"another namespace": {model.UseFleetRequest{TemporalTarget: target("", "mine")}, connection{target("a:1", "mine"), key}},
		"a new key":         {model.UseFleetRequest{Env: model.Env{"TEMPORAL_API_KEY=new"}}, connection{target("a:1", "team"), model.Env{"TEMPORAL_API_KEY=new"}}},
		"another server":    {model.UseFleetRequest{TemporalTarget: target("b:1", ""), Env: model.Env{"TEMPORAL_ADDRESS=a:1"}}, connection{target("b:1", ""), nil}},
		"another profile":   {model.UseFleetRequest{Env: model.Env{"TEMPORAL_PROFILE=p"}}, connection{target("", ""), model.Env{"TEMPORAL_PROFILE=p"}}},
	} {
		if got := current.next(c.req); got.TemporalTarget != c.want.TemporalTarget || !slices.Equal(got.Env, c.want.Env) {
			t.Errorf("%s: %v with %q", name, got.TemporalTarget, []string(got.Env))
		}
	}
}

func TestAPathIsRelativeToItsCaller(t *testing.T) {
	got := connection{}.next(model.UseFleetRequest{Env: model.Env{
		"PWD=/shop", "TEMPORAL_CONFIG_FILE=../temporal.toml", "TEMPORAL_PROFILE=team",
		"TEMPORAL_TLS_CLIENT_CERT_PATH=me.pem", "TEMPORAL_TLS_CLIENT_KEY_PATH=/keys/me.key", "TEMPORAL_TLS_SERVER_CA_CERT_PATH=",
	}})
	want := model.Env{
		"TEMPORAL_CONFIG_FILE=/temporal.toml", "TEMPORAL_PROFILE=team",
		"TEMPORAL_TLS_CLIENT_CERT_PATH=/shop/me.pem", "TEMPORAL_TLS_CLIENT_KEY_PATH=/keys/me.key", "TEMPORAL_TLS_SERVER_CA_CERT_PATH=",
	}
	if !slices.Equal(got.Env, want) {
		t.Errorf("got %q", []string(got.Env))
	}
}

func TestNoSecretIsSaved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fleet.json")
	used := connection{target("a:1", "team"), model.Env{
		"HTTPS_PROXY=http://me:secret@proxy", "TEMPORAL_API_KEY=secret", "TEMPORAL_GRPC_META_AUTHORIZATION=secret", "TEMPORAL_TLS=true", "TEMPORAL_TLS_CLIENT_KEY_DATA=secret",
	}}
	if err := used.save(path); err != nil {
		t.Fatal(err)
	}
	if data, err := os.ReadFile(path); err != nil || strings.Contains(string(data), "secret") {
		t.Errorf("the file has %s, %v", data, err)
	}
	if got, err := load(path); err != nil || got.TemporalTarget != used.TemporalTarget || !slices.Equal(got.Env, model.Env{"TEMPORAL_TLS=true"}) {
		t.Errorf("loaded %v with %q, %v", got.TemporalTarget, []string(got.Env), err)
	}
}

func TestAFailedLinkKeepsItsCauseAndItsFix(t *testing.T) {
	got := explainLoss(&link.ExitError{Code: 2, Stderr: "level=WARN msg=noise\ncovey: no such namespace\nName another.\n"})
	if want := model.Invalid("no such namespace").WithFix("Name another."); *got != *want {
		t.Errorf("got %+v", got)
	}
}

func TestAResumeHasTheUnfinishedTasksAndTheRaisedLimit(t *testing.T) {
	landed := &model.Worktree{Landing: &model.Landing{Status: model.LandLanded}}
	batch := model.RunDetail{
		Run: model.Run{Status: model.StatusFailed, Limits: model.Limits{MaxWorkers: 3, MaxCost: 5 * model.Dollar}},
		Children: []model.Run{
			{Position: 1, Status: model.StatusCompleted},
			{Position: 2, Status: model.StatusFailed},
			{Position: 3, Status: model.StatusFailed, Worktree: landed},
			{Position: 4, Status: model.StatusCancelled},
		},
	}
	batch.TreeUsage = model.Usage{Tokens: model.Tokens{Output: 100}, CostUSD: 5 * model.Dollar}
	var req model.ResumeRequest
	req.Limits.MaxCost = 8 * model.Dollar
	order, err := resumeOrder(batch, req)
	if err != nil || !slices.Equal(order.Tasks, []int{2, 4}) || order.Used != batch.TreeUsage || order.Limits != (model.Limits{MaxWorkers: 3, MaxCost: 8 * model.Dollar}) {
		t.Errorf("the order is %+v: %v", order, err)
	}
}
