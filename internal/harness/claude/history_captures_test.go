package claude_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"covey/internal/harness/claude"
	"covey/internal/harness/historytest"
	"covey/internal/model"
)

// captured is a run, with the usage that the model really served it.
type captured struct {
	Parent string
	Usage  model.Usage
}

func large(parent string, calls int64) captured {
	tokens := model.Tokens{Input: 100 * calls, Output: 50 * calls, CacheRead: 1000 * calls, CacheWrite: 200 * calls}
	return captured{parent, model.Usage{Tokens: tokens, Calls: calls}}
}

func small(parent string) captured {
	return captured{parent, model.Usage{Tokens: model.Tokens{Input: 23, Output: 45, CacheRead: 670, CacheWrite: 89}, Calls: 2}}
}

// captures are trimmed transcripts of Claude Code 2.1.328, by the first eight characters of their ids.
var captures = map[string]map[string]captured{
	"fork": {"aaaaaaaa": large("", 5), "aefaac86": small("aaaaaaaa"), "aeff0ea0": small("aaaaaaaa"), "bbbbbbbb": large("", 2)},
	"subagents": {
		"1c396010": large("", 7), "a2a5cc6d": small("1c396010"), "a0a0b5ba": small("1c396010"), "a86b1015": small("1c396010"),
		"a02544be": large("1c396010", 2), "a0f0c878": large("a02544be", 2), "ae26fe08": large("a0f0c878", 2),
	},
	"workflow": {"3824af7c": large("", 3), "a26d5c36": large("3824af7c", 1)},
	"team-inprocess": {
		"cdde1d4d": large("", 17), "aalice-c": large("cdde1d4d", 10), "abob-ab1": large("cdde1d4d", 9), "a647cce5": small("aalice-c"),
	},
	"team-tmux": {"70fb6a8b": large("", 19), "2cd75954": large("", 11), "63c97b74": large("", 9), "ade65561": small("2cd75954")},
}

func TestCapturesHaveTheirTrueTotals(t *testing.T) {
	short := func(id string) string { return id[:min(len(id), 8)] }
	for name, want := range captures {
		t.Run(name, func(t *testing.T) {
			history := read(t, historytest.Load(t, "testdata/"+name, project))
			got := map[string]captured{}
			for key, s := range history.Sessions {
				got[short(s.ID)] = captured{short(s.Parent.ID), history.Usage(key)}
				parent, isChild := history.Sessions[s.Parent.Key]
				if isChild && !slices.ContainsFunc(parent.Steps, func(step model.Step) bool { return step.ID == s.ParentStep }) {
					t.Errorf("%s hangs on %q, which is no step of its parent", key, s.ParentStep)
				}
				if s.Turn.State != model.TurnDone || s.Title == "" || s.Result == "" || s.Cwd != "/home/dev/project" {
					t.Errorf("%s is %s in %q, with the title %q and the result %q", key, s.Turn.State, s.Cwd, s.Title, s.Result)
				}
			}
			if diff := cmp.Diff(want, got); diff != "" || len(history.Skips) > 0 {
				t.Errorf("skipped %v; -want +got:\n%s", history.Skips, diff)
			}
		})
	}
}

func FuzzTranscript(f *testing.F) {
	files := historytest.Load(f, "testdata/workflow", project)
	seeds := [][]byte{inlineSubagents, []byte(sparseLines)}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		seeds = append(seeds, files[path])
	}
	historytest.Fuzz(f, claude.New(), project+"session.jsonl", seeds...)
}
