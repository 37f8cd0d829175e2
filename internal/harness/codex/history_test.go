package codex

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"

	"covey/internal/harness"
	"covey/internal/harness/historytest"
	"covey/internal/model"
)

// The threads in testdata, which Codex 0.169.0 wrote against a scripted model.
const (
	parentThread   = "01a2acaa-12a8-7de2-bb0e-3f57888ad45c"
	childThread    = "01a2acaa-1b8d-7530-b184-c493379cafe8"
	troubledThread = "01a2acaa-2439-7fd0-8474-8dc375d0e53e"
	forkThread     = "01a2acaa-3056-7d33-9a14-ed5319bd2305"
	legacyParent   = "01a2acaa-362f-72c2-b870-f56de214d70a"
	legacyChild    = "01a2acaa-395c-7320-8e4d-6b634e4be7a3"
	legacyFork     = "01a2acaa-3eb6-7113-a168-55d8a673d0b8"
)

// billed is what that model charged each thread.
var billed = map[string]int64{
	parentThread: 17170, childThread: 11110, troubledThread: 27270, forkThread: 12120,
	legacyParent: 64640, legacyChild: 35350, legacyFork: 20200,
}

func captures(t testing.TB) historytest.Files {
	return historytest.Load(t, "testdata/sessions", ".codex/sessions")
}

func pathOf(files historytest.Files, thread string) string {
	paths := slices.Collect(maps.Keys(files))
	return paths[slices.IndexFunc(paths, func(path string) bool { return strings.Contains(path, thread) })]
}

func totals(s historytest.Summary) map[string]int64 {
	byThread := map[string]int64{}
	for key := range s.Sessions {
		byThread[key] = s.Usage(key).Total()
	}
	return byThread
}

func outline(s harness.Session) (lines []string) {
	for _, step := range s.Steps {
		line := fmt.Sprintf("%s %s: %s", step.Kind, step.ID, step.Label)
		if step.Output != "" {
			line += " => " + step.Output
		}
		if step.Failed {
			line += " (failed)"
		}
		if step.Kind == model.StepTool && step.EndedAt.IsZero() {
			line += " (open)"
		}
		lines = append(lines, line)
	}
	return lines
}

func check[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestCapturedTotals(t *testing.T) {
	got := historytest.Read(t, New(), captures(t))
	check(t, "totals", totals(got), billed)
	check(t, "usage", got.Usage(), model.Usage{Tokens: model.Tokens{Input: 111600, CacheRead: 74400, Output: 1860}, Calls: 18})
	check(t, "call id", got.Sessions[forkThread].Calls[0].ID, "codex:resp_12")
	check(t, "skips", len(got.Skips), 0)
}

func TestCapturedTotalsFromEventsAlone(t *testing.T) {
	files, records := captures(t), regexp.MustCompile(`.*"token_usage_record".*\n`)
	for path, content := range files {
		files[path] = records.ReplaceAll(content, nil)
	}
	check(t, "totals", totals(historytest.Read(t, New(), files)), billed)
	historytest.CheckSplits(t, New(), files)
}

func TestCapturedTrees(t *testing.T) {
	sessions, got := historytest.Read(t, New(), captures(t)).Sessions, map[string][]string{}
	for key, s := range sessions {
		got[key] = []string{s.Parent.Key, s.ParentStep, s.Agent, s.Title, string(s.Turn.State), s.Result}
		check(t, "place and model", s.Cwd+" "+s.Model, "/home/dev/app gpt-6.1-sol")
		check(t, "root", s.Root, s.Parent)
	}
	check(t, "threads", got, map[string][]string{
		parentThread:   {"", "", "", "Say hi @tool", "done", "The twin is done."},
		childThread:    {parentThread, "call_3", "default", "twin", "done", "The command printed hi."},
		troubledThread: {"", "", "", "Create the file @approve", "failed", "Finished with the command."},
		forkThread:     {"", "", "", "Say hi @hello", "done", "Hello from the mock."},
		legacyParent:   {"", "", "", "Say hi @hello", "done", "The twin is done."},
		legacyChild:    {legacyParent, "call_15", "default", "twin", "done", "The command printed hi."},
		legacyFork:     {"", "", "", "Say hi @hello", "done", "Hello from the mock."},
	})
	check(t, "a subagent's steps", outline(sessions[childThread])[1:],
		[]string{"tool call_5: Bash echo hi => hi", "message msg_6: The command printed hi."})
	check(t, "a legacy subagent's steps", outline(sessions[legacyChild])[1:],
		[]string{"tool call_17: Bash echo hi => hi", "message msg_18: The command printed hi."})
	check(t, "a legacy fork's steps", len(sessions[legacyFork].Steps), 2)
	command := sessions[childThread].Steps[1]
	check(t, "duration", command.EndedAt.Sub(command.Time).Milliseconds(), 494)
}

func TestAnySplit(t *testing.T) { historytest.CheckSplits(t, New(), captures(t)) }

func TestArchivedAndCompressedThreadsCountOnce(t *testing.T) {
	files := captures(t)
	home := historytest.NewHome(t, New(), files)
	want := home.Read()
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	for path, content := range files {
		home.Append(".codex/archived_sessions/"+filepath.Base(path)+".zst", encoder.EncodeAll(content, nil))
		if err := os.Remove(home.Path(path)); err != nil {
			t.Fatal(err)
		}
	}
	got := home.Read()
	check(t, "sessions", got.Sessions, want.Sessions)
	check(t, "sources read", len(got.Versions), 2*len(files))
}

func TestDamagedHeaderKeepsTheThread(t *testing.T) {
	files := captures(t)
	for _, thread := range []string{parentThread, childThread, legacyChild, legacyFork} {
		path := pathOf(files, thread)
		files[path] = bytes.Replace(files[path], []byte(`"payload":{`), nil, 1)
	}
	got := historytest.Read(t, New(), files)
	check(t, "totals", totals(got), billed)
	check(t, "skips", got.Skips[pathOf(files, legacyFork)], []harness.Skip{{Reason: "damaged line", Where: "1", Lossy: true, Damaged: true}})
}

func TestThreadNameIsTheTitle(t *testing.T) {
	files := captures(t)
	files[".codex/session_index.jsonl"] = fmt.Appendf(nil, `{"id":%[1]q,"thread_name":"Old"}`+"\n"+`{"id":%[1]q,"thread_name":"Greetings"}`, forkThread)
	files[".codex/history.jsonl"] = []byte(`{"type":"session_meta","payload":{"id":"no-thread"}}`)
	got := historytest.Read(t, New(), files)
	check(t, "title", got.Sessions[forkThread].Title, "Greetings")
	check(t, "threads", len(got.Sessions), len(billed))
}

func TestFoldersFollowCodexHome(t *testing.T) {
	folder := New().HistoryFolders(model.Env{"HOME=/home/dev", "CODEX_HOME=/srv/codex"})[0]
	check(t, "path", folder.Path, "/srv/codex")
	check(t, "enters sessions", folder.Enter("/srv/codex/sessions/2026/01"), true)
	check(t, "enters packages", folder.Enter("/srv/codex/packages"), false)
}

func FuzzRollout(f *testing.F) {
	seeds := [][]byte{[]byte(oldestForm), []byte(strings.Join(toolLines, "\n"))}
	historytest.Fuzz(f, New(), ".codex/sessions/rollout.jsonl", slices.AppendSeq(seeds, maps.Values(captures(f)))...)
}
