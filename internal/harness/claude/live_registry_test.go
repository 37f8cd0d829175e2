package claude_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"covey/internal/harness"
	"covey/internal/harness/claude"
	"covey/internal/model"
	"covey/internal/sys/proc"
)

func TestRegistryShowsLiveSessionsSteadily(t *testing.T) {
	self, _ := proc.Lookup(os.Getpid())
	h, env := claude.New(), model.Env{"HOME=" + t.TempDir()}
	folder := h.RegistryFolders(env)[0]
	if err := os.MkdirAll(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	entry := func(pid int, token string, started time.Time) string {
		return fmt.Sprintf(`{"pid":%d,"procStart":%q,"startedAt":%d,"sessionId":"s","cwd":"/p","name":"p-29","nameSource":"derived",`+
			`"status":"waiting","waitingFor":"permission prompt","statusUpdatedAt":5000}`, pid, token, started.UnixMilli())
	}
	live, own := entry(self.PID, self.StartToken, time.Now()), fmt.Sprint(self.PID, ".json")
	seen := []harness.LiveSession{{
		Ref: harness.Ref{Key: "s", ID: "s"}, PID: self.PID, Cwd: "/p", CoversSubagents: true,
		Sign: model.Sign{Source: model.SourceRegistry, Status: model.StatusBlocked, Reason: "permission prompt", Time: time.Unix(5, 0)},
	}}
	for _, step := range []struct {
		name, file, content string
		want                []harness.LiveSession
	}{
		{"a key", fmt.Sprint(self.PID, ".abc.key"), live, nil},
		{"a process that is gone", "99999999.json", entry(99999999, "1", time.Now()), nil},
		{"live", own, live, seen},
		{"half written", own, live[:40], seen},
		{"emptied", own, "", seen},
		{"an earlier process with the pid", own, entry(self.PID, "1", self.Started.Add(-time.Hour)), nil},
		{"no start token", own, entry(self.PID, "", time.Now()), seen},
	} {
		if err := os.WriteFile(filepath.Join(folder, step.file), []byte(step.content), 0o600); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(step.want, h.LiveSessions(t.Context(), env)); diff != "" {
			t.Errorf("%s: %s", step.name, diff)
		}
	}
}
