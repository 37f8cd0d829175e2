package claude_test

import (
	"encoding/json"
	"strings"
	"testing"

	"covey/internal/harness/claude"
	"covey/internal/model"
)

func TestHooksMergeIntoSettingsAndComeOutAgain(t *testing.T) {
	const theirs = `{
    "z": 1.0,
    "hooks": {
        "Stop": [
            { "matcher": "", "hooks": [{"type": "command", "command": "say \u00e9 && <done>"}] }
        ]
    },
    "a": []
}
`
	env := model.Env{"HOME=/h"}
	edit, moved := claude.New().Edits(env, "/it's/covey")[0], claude.New().Edits(env, "/new/covey")[0]
	must := func(content []byte, err error) []byte {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return content
	}
	for _, original := range []string{
		theirs, strings.ReplaceAll(theirs, "\n", "\r\n"), strings.ReplaceAll(theirs, "    ", "\t"), "\uFEFF" + theirs,
		"{}", `{"model":"opus"}`, `{ "model": "opus" }`, `{"hooks":1,"hooks":{"Other":[]}}`,
	} {
		installed := must(edit.Install([]byte(original)))
		got := string(installed)
		if !json.Valid([]byte(strings.TrimPrefix(got, "\uFEFF"))) || strings.Count(got, `'/it'\\''s/covey' hook claude`) != 18 {
			t.Errorf("%q became:\n%s", original, got)
		}
		if strings.Contains(original, "\r") && strings.Count(got, "\n") != strings.Count(got, "\r\n") {
			t.Errorf("line endings are mixed in %q", got)
		}
		if again := must(edit.Install(installed)); string(again) != got {
			t.Errorf("a second set-up made:\n%s", again)
		}
		if renewed, fresh := must(moved.Install(installed)), must(moved.Install([]byte(original))); string(renewed) != string(fresh) {
			t.Errorf("renewing made:\n%s", renewed)
		}
		if removed := must(moved.Remove(installed)); string(removed) != original {
			t.Errorf("%q came back as %q", original, removed)
		}
	}

	shared := `{"hooks":{"Stop":[{"hooks":[{"command":"a"} ,{"command":"/c hook claude 2>/dev/null || cat >/dev/null"}]}]}}`
	if got := string(must(edit.Remove([]byte(shared)))); got != `{"hooks":{"Stop":[{"hooks":[{"command":"a"} ]}]}}` {
		t.Errorf("a shared group became %s", got)
	}
	for content, want := range map[string]string{
		"{\n\"a\" 1}": "line 2", "{\n// note\n}": "line 2", `{"a":1,}`: "comma", "[]": "object", "\xff\xfe{\x00}\x00": "UTF-8",
		`{"hooks":[]}`: `"hooks"`, `{"hooks":{"Stop":{}}}`: "hooks.Stop",
	} {
		if _, err := edit.Install([]byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives the error %v, want one with %q", content, err, want)
		}
	}
}
