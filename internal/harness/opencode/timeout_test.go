package opencode

import (
	"context"
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common/bridge"
	"covey/internal/model"
)

func TestACheckThatHangsGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := New(t.TempDir())
		h.versions.asking <- struct{}{} // as if a program never said its version
		err := h.Check(t.Context(), harness.Spec{
			Kind: model.KindSubagent, Parent: &harness.Parent{SessionID: "ses_1"}, Program: os.Args[0], Env: model.Env{"HOME=" + t.TempDir()},
		})
		if err == nil || !strings.Contains(err.Error(), "OpenCode did not answer within 3m") {
			t.Errorf("got %v", err)
		}
	})
}

// hungControls are those of a process that has been suspended.
type hungControls struct{ bridge.Controls }

func (hungControls) Answer(ctx context.Context, _ model.Ask, _ model.Answer) (bool, error) {
	<-ctx.Done()
	return false, ctx.Err()
}

func TestAnAnswerThatHangsGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := bridge.New(func(context.Context, string) []bridge.Session {
			return []bridge.Session{{Listing: bridge.Listing{ID: "ses_1"}, Asks: []model.Ask{{ID: "per_1"}}, Controls: hungControls{}}}
		})
		_, err := b.Respond(t.Context(), model.Env{"HOME=" + t.TempDir()}, harness.Ref{ID: "ses_1"}, "per_1", model.Answer{Allow: true})
		if err == nil || !strings.Contains(err.Error(), "OpenCode did not answer within 30s") {
			t.Errorf("got %v", err)
		}
	})
}
