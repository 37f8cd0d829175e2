package claude_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/claude"
	"covey/internal/harness/historytest"
	"covey/internal/model"
)

func TestATranscriptTellsBranchesContextAndARefusal(t *testing.T) {
	const id = "aaaaaaaa-aaaa-4aaa-8aaa-aaaaaaaaaaaa"
	minute := func(n int) time.Time { return time.Date(2026, 3, 1, 12, n, 0, 0, time.UTC) }
	var transcript []byte
	for i, line := range []string{
		`"gitBranch":"main","type":"user","message":{"content":"go"}`,
		`"gitBranch":"HEAD","type":"assistant","message":{"id":"a","model":"m","content":"ok","usage":{"input_tokens":9000,"output_tokens":1}}`,
		`"gitBranch":"fix","type":"system","subtype":"compact_boundary","compactMetadata":{"postTokens":700}`,
		`"gitBranch":"fix","type":"assistant","isApiErrorMessage":true,"message":{"content":"No more"},` +
			`"apiErrorParams":{"rate_limit_info":{"status":"rejected","rateLimitType":"seven_day_opus","resetsAt":1772400000}}`,
	} {
		transcript = fmt.Appendf(transcript, `{"uuid":"%d","timestamp":%q,%s}`+"\n", i, minute(i).Format(time.RFC3339), line)
	}
	path := ".claude/projects/p/" + id + ".jsonl"
	files := historytest.Files{path: transcript}
	historytest.CheckSplits(t, claude.New(), files)

	home := historytest.NewHome(t, claude.New(), files)
	s := home.Read().Sessions[id]
	branches := []harness.Branch{{Name: "main", Time: minute(0)}, {Name: "fix", Time: minute(2)}}
	if !slices.Equal(s.Branches, branches) || s.Context != (model.ContextFill{Used: 700, CompactedAt: minute(2)}) {
		t.Errorf("it was on %v, and has the context %+v", s.Branches, s.Context)
	}
	var quota []model.QuotaReading
	err := claude.New().Read(t.Context(), home.Path(path), nil, func(chunk harness.Chunk) error {
		quota = append(quota, chunk.Quota...)
		return nil
	})
	if err != nil || len(quota) != 1 || quota[0].UsedPercent != 100 || quota[0].Name != "opus" || !quota[0].SeenAt.Equal(minute(3)) {
		t.Errorf("the readings are %+v (%v)", quota, err)
	}
}

func TestTheStatusLineIsTakenOnceAndGivenBack(t *testing.T) {
	env := model.Env{"HOME=/home/me"}
	edit, moved := claude.New().Edits(env, "/it's/covey")[1], claude.New().Edits(env, "/new/covey")[1]
	for _, original := range []string{`{"a":1}`, `{"statusLine":{"padding":2,"type":"command","command":"(jq -r '\"\\(.a)\"' &)\n) # it's <mine>"}}`} {
		content := []byte(original)
		for _, change := range []func([]byte) ([]byte, error){edit.Install, edit.Install, moved.Install} {
			var err error
			if content, err = change(content); err != nil || strings.Count(string(content), " statusline claude") != 1 {
				t.Fatalf("%s became %s (%v)", original, content, err)
			}
		}
		if restored, err := edit.Remove(content); !strings.Contains(string(content), "/new/covey") || string(restored) != original {
			t.Errorf("%s became %s, and then %s (%v)", original, content, restored, err)
		}
	}
	if _, err := edit.Install([]byte(`{"statusLine":"date"}`)); err == nil {
		t.Error("a setting of an unknown form was replaced")
	}
}

func TestWhatTheUserAddsToTheStatusLineStays(t *testing.T) {
	edit := claude.New().Edits(model.Env{"HOME=/home/me"}, "/it's/covey")[1]
	setting := func(command string) string {
		return fmt.Sprintf(`{"statusLine":{"type":"command","command":%q}}`, command)
	}
	const (
		ours  = `'/it'\''s/covey' statusline claude`
		stage = "{ " + ours + " --pass 2>/dev/null || cat; } | "
		both  = "date; " + ours + " 2>/dev/null"
	)
	for _, test := range []struct{ edited, installed, removed string }{
		{stage + "( mine\n) | cut -c-80", stage + "( mine\n) | cut -c-80", "( mine\n) | cut -c-80"},
		{"date; " + stage + "( mine\n)", "date; " + stage + "( mine\n)", "date; ( mine\n)"},
		{stage + "( mine )", stage + "( mine )", "( mine )"},
		{stage + "mine", stage + "mine", "mine"},
		{both, stage + "( " + both + "\n)", both},
	} {
		if got, err := edit.Install([]byte(setting(test.edited))); string(got) != setting(test.installed) {
			t.Errorf("set-up makes %s of %q (%v)", got, test.edited, err)
		}
		if got, err := edit.Remove([]byte(setting(test.edited))); string(got) != setting(test.removed) {
			t.Errorf("removal makes %s of %q (%v)", got, test.edited, err)
		}
	}
}
