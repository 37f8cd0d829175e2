package ingest_test

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"covey/e2e/history"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
)

func (m *machine) expectOutput(want map[string]int64) {
	m.t.Helper()
	got := map[string]int64{}
	for session, run := range m.runs() {
		got[session] = run.Usage.Output
	}
	if !maps.Equal(got, want) {
		m.t.Errorf("output tokens by session are %v, want %v", got, want)
	}
}

func TestGrowingCallOverSeveralReads(t *testing.T) {
	m := newMachine(t)
	for _, output := range []int64{9, 9, 159} {
		m.add(project+"a.jsonl", reply("a", "1", 0, output))
		m.expectOutput(map[string]int64{"a": output})
	}
}

func TestASmallOldTranscriptKeepsNoPositionAndStillGrows(t *testing.T) {
	m := newMachine(t)
	m.add("old", reply("a", "1", 0, 5))
	m.add(project+"b.jsonl", reply("b", "2", 0, 7))
	old := filepath.Join(m.home, project, "a.jsonl")
	m.check(os.Chtimes(filepath.Join(m.home, "old"), noon, time.Now().AddDate(0, 0, -2)))
	m.check(os.Rename(filepath.Join(m.home, "old"), old))
	m.expectOutput(map[string]int64{"a": 5, "b": 7})
	for path, wantsPosition := range map[string]bool{old: false, filepath.Join(m.home, project, "b.jsonl"): true} {
		source, err := m.store.Source(t.Context(), path)
		if err != nil || len(source.Position) > 0 != wantsPosition {
			t.Errorf("%s has the position %q: %v", path, source.Position, err)
		}
	}

	m.add(project+"a.jsonl", reply("a", "3", 1, 10))
	m.expectOutput(map[string]int64{"a": 15, "b": 7})
	if steps, err := m.store.Steps(t.Context(), m.runs()["a"].ID); err != nil || len(steps) != 4 {
		t.Errorf("want two calls and two replies, got %+v: %v", steps, err)
	}
}

func TestSharedCallHasOneOwnerInAnyOrder(t *testing.T) {
	files := map[string]string{
		"z.jsonl":                   reply("z", "1", 0, 1),
		"m.jsonl":                   reply("m", "1", 0, 1) + reply("m", "2", 10, 20),
		"a.jsonl":                   reply("a", "1", 0, 1) + reply("a", "2", 10, 20) + reply("a", "3", 20, 300),
		"z/subagents/agent-k.jsonl": reply("z", "1", 0, 1) + reply("z", "4", 5, 4000),
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 8 {
		m, names := newMachine(t), slices.Sorted(maps.Keys(files))
		for _, i := range random.Perm(len(names)) {
			for line := range strings.Lines(files[names[i]]) {
				m.add(project+names[i], line)
				m.runs()
			}
		}
		m.expectOutput(map[string]int64{"z": 1, "m": 20, "a": 300, "k": 4000})
		if tree := m.runs()["z"].TreeUsage; tree.Output != 4001 {
			t.Errorf("the parent's tree has %+v", tree)
		}
	}
}

func TestWorkersTranscriptMergesWithItsRun(t *testing.T) {
	m := newMachine(t)
	m.check(m.store.Write(t.Context(), func(tx *store.Tx) {
		tx.PutRun(model.Run{ID: "w", Kind: model.KindServer, SessionID: "a", Title: "The task", Status: model.StatusRunning})
		tx.BindSession("claude", "a", "w")
		tx.AddCall("w", model.Call{ID: "claude:msg_01ABCDEFGHIJK1", Model: "claude-haiku-4-5", Time: noon, Tokens: model.Tokens{Output: 1}, Partial: true})
	}))
	m.add(project+"a.jsonl", reply("a", "1", 0, 50))
	runs := m.runs()
	if w := runs["a"]; len(runs) != 1 || w.Title != "The task" || w.Status != model.StatusRunning ||
		w.Usage.Calls != 1 || w.Usage.Output != 50 || w.Usage.PartialCalls != 0 {
		t.Errorf("want the worker alone, with one whole call; got %+v", runs)
	}
}

func TestHistoryOutlivesItsFiles(t *testing.T) {
	m := newMachine(t)
	m.add(project+"a.jsonl", reply("a", "1", 0, 1)+"{damaged\n"+reply("a", "2", 1, 20))
	m.expectOutput(map[string]int64{"a": 21})
	histories, err := m.index.Histories(t.Context())
	m.check(err)
	if skipped := histories[0].Skipped; len(skipped) != 1 || skipped[0].First != "2" || skipped[0].Count != 1 {
		t.Errorf("want line 2 reported, got %+v", skipped)
	}

	m.check(os.Truncate(filepath.Join(m.home, project, "a.jsonl"), 0))
	m.add(project+"a.jsonl", reply("a", "3", 2, 300))
	m.expectOutput(map[string]int64{"a": 321})

	m.check(os.RemoveAll(filepath.Join(m.home, ".claude")))
	m.stop()
	m.start()
	m.expectOutput(map[string]int64{"a": 321})
}

func TestOrphanHangsUnderAStandIn(t *testing.T) {
	m := newMachine(t)
	m.add(project+"gone/subagents/agent-k.jsonl", reply("gone", "1", 0, 7))
	runs := m.runs()
	if parent := runs["gone"]; runs["k"].ParentID != parent.ID || parent.TreeUsage.Output != 7 || parent.Project != "/app" || !parent.Status.Ended() {
		t.Errorf("got %+v", runs)
	}
}

func TestNewFoldersAreFollowedUnasked(t *testing.T) {
	m := newMachine(t)
	m.runs()
	m.add(project+"a/subagents/workflows/w/agent-k.jsonl", reply("a", "1", 0, 7))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	found := errors.New("found")
	err := m.store.Follow(ctx, 0, "", func(events []model.Event) error {
		if slices.ContainsFunc(events, func(e model.Event) bool { return e.Run.Usage.Output == 7 }) {
			return found
		}
		return nil
	})
	if !errors.Is(err, found) {
		t.Error(err)
	}
}

// contents is all that the store shows.
type contents struct {
	Runs  map[string]model.Run
	Steps map[string][]model.Step
	Usage model.UsageReport
}

func (m *machine) contents() (c contents) {
	var err error
	c.Runs, c.Steps = m.runs(), map[string][]model.Step{}
	for session, run := range c.Runs {
		c.Steps[session], err = m.store.Steps(m.t.Context(), run.ID)
		m.check(err)
	}
	c.Usage, err = m.store.Usage(m.t.Context(), store.UsageQuery{By: model.ByDay, Zone: time.UTC})
	m.check(err)
	return c
}

func TestAnySplitOrderAndRestartGiveTheSameStore(t *testing.T) {
	whole := newMachine(t)
	source := t.TempDir()
	var truth history.Truth
	for seed := uint64(1); truth.Forks == 0 || truth.Subagents == 0 || truth.Bytes > 1<<20; seed++ {
		whole.check(os.RemoveAll(source))
		var err error
		truth, err = history.Generate(filepath.Join(source, ".claude/projects"), 4, seed)
		whole.check(err)
	}
	files := map[string]string{}
	whole.check(fs.WalkDir(os.DirFS(source), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(source, path))
			files[path] = string(data)
			whole.add(path, files[path])
		}
		return err
	}))
	want := whole.contents()
	if want.Usage.Total.Tokens != truth.Tokens || want.Usage.Subagents.Tokens != truth.SubagentTokens {
		t.Fatalf("covey counts %+v, and the truth is %+v", want.Usage.Total, truth)
	}

	for seed := range uint64(5) {
		random, m, left := rand.New(rand.NewPCG(seed, 0)), newMachine(t), maps.Clone(files)
		for len(left) > 0 {
			path := slices.Sorted(maps.Keys(left))[random.IntN(len(left))]
			n := min(1+random.IntN(len(files[path])/2+1), len(left[path]))
			m.add(path, left[path][:n])
			left[path] = left[path][n:]
			if left[path] == "" {
				delete(left, path)
			}
			switch random.IntN(4) {
			case 0:
				m.stop() // wherever it is
				m.start()
			case 1, 2:
				m.runs()
			}
		}
		if diff := cmp.Diff(want, m.contents()); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
	}
}

func TestCallsThatAnOlderStoreTookForOneAreNotDoubled(t *testing.T) {
	m := newMachine(t)
	m.check(m.store.Write(t.Context(), func(tx *store.Tx) {
		collapsed := model.Call{ID: "claude:relay", Model: "claude-haiku-4-5", Time: noon, Tokens: model.Tokens{Output: 90}}
		tx.PutSession("claude", "", store.Folder{Project: "/app"}, &harness.Session{Ref: harness.Ref{Key: "a", ID: "a"}, Calls: []model.Call{collapsed}})
	}))
	relayed := strings.NewReplacer("msg_01ABCDEFGHIJK1", "relay", "msg_01ABCDEFGHIJK2", "relay")
	const prompt = `{"type":"user","message":{"content":"More"}}` + "\n"
	m.add(project+"a.jsonl", relayed.Replace(reply("a", "1", 0, 80)+prompt+reply("a", "2", 1, 90)))
	if used := m.runs()["a"].Usage; used.Calls != 2 || used.Output != 170 {
		t.Errorf("got %+v, want 170 tokens in two calls", used)
	}
}
